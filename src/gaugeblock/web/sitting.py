"""Everyone who is at the page: what each does, and what each is shown next."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

from gaugeblock.core.cases import Need
from gaugeblock.core.errors import GaugeblockError, InputError
from gaugeblock.core.wording import plural
from gaugeblock.engine.labelling import approvals
from gaugeblock.engine.labelling.desk import Desk, Standing
from gaugeblock.engine.labelling.report import USES
from gaugeblock.engine.promotion.record import Authority
from gaugeblock.web import cards
from gaugeblock.web.messages import (
    Approve,
    Finish,
    Give,
    Look,
    Meter,
    Opinion,
    Problem,
    Request,
    Ruling,
    Screen,
    Skip,
    Undo,
)
from gaugeblock.web.seat import Seat

T = TypeVar("T")

_MOST_COUNTED = 100


def attempt(work: Callable[[], T]) -> T | Problem:
    try:
        return work()
    except GaugeblockError as error:
        return Problem(error.cause, error.remedy)
    except (sqlite3.Error, OSError) as error:
        remedy = "Check that the disk has room and the project's folder is writable."
        return Problem(f"The project cannot be used: {error}.", remedy)


class Sitting:
    def __init__(self, desk: Desk, by: str) -> None:
        self._first, self._by = desk, by or desk.space.user
        self._desks: dict[Need, Desk] = {desk.need: desk}
        self._seats: dict[str, Seat] = {}
        self._metered: Standing | None = None
        self._unprepared: set[Seat] = set()
        self._draws_ahead = True
        self.is_finished = False

    def reply(self, request: Request) -> object:
        """A `Problem` means that nothing was done."""
        if isinstance(request, Finish):
            self.is_finished = True
            return {"finished": True}
        if not (name := " ".join(request.name.split())):
            return {"suggested": self._by}
        if name not in self._seats:
            has_approvals = approvals.pending(self._first.space) and not self._first.is_testing
            self._seats[name] = Seat(name, self._first, "approvals" if has_approvals else "label")
        seat = self._seats[name]
        return attempt(lambda: self._act(seat, request)) or self._screen(seat)

    def _act(self, seat: Seat, request: Request) -> None:
        if isinstance(request, Look):
            return self._look(seat, request)
        if request == seat.last:
            return None  # It was done, and the reply was lost.
        if request.turn != seat.turn:
            raise InputError(
                f"{seat.name} has moved on from this screen, perhaps in another window.",
                "Reload the page, or label under another name.",
            )
        match request:
            case Give():
                seat.give(request)
            case Skip():
                seat.skip()
            case Undo():
                seat.undo()
            case Approve():
                self._approve(request)
        seat.last = request
        return None

    def _look(self, seat: Seat, look: Look) -> None:
        first, place = self._first, (seat.desk, seat.tab)
        if look.need and look.need not in self._desks:
            self._desks[look.need] = Desk(first.space, first.lock, look.need, scale=first.scale)
        seat.desk, seat.tab = self._desks[look.need or seat.desk.need], look.tab or seat.tab
        if (seat.desk, seat.tab) != place:
            seat.show(None)

    def _approve(self, form: Approve) -> None:
        authority = Authority(form.by.strip(), form.why.strip(), form.gives_up.strip())
        approvals.approve(self._first, form.candidate, form.against, authority)
        # A test against the version that has just been replaced asks for no more labels.
        attempt(self._first.conclude)

    def _screen(self, seat: Seat) -> Screen:
        desk, first = seat.desk, self._first
        needs: list[Need] = ["gate"] if first.need == "gate" else []
        needs += ["dev", "rates", "final"]
        screen = Screen(
            turn="", tab=seat.tab, kind=desk.kind, scale=desk.scale, need=desk.need, needs=needs
        )
        screen.problem = attempt(lambda: self._fill(screen, seat))
        screen.turn, screen.can_undo = seat.turn, bool(seat.trail)
        return screen

    def _fill(self, screen: Screen, seat: Seat) -> None:
        desk, name = seat.desk, seat.name
        screen.meter = self._meter(desk)
        disputes, pending = desk.disputes(), approvals.pending(desk.space)
        screen.waiting = {
            "second": len(desk.second_opinions(name, _MOST_COUNTED)),
            "disputes": len(disputes),
            "approvals": len(pending),
        }
        if seat.tab == "approvals":
            screen.approvals = [self._review(candidate) for candidate in pending]
            screen.note = "".join(one.summary for one in self._first.approved[-1:])
            return
        said = {dispute.asked.key: dispute.answers for dispute in disputes}
        if seat.tab == "disputes" and seat.asked and seat.asked.key not in said:
            seat.show(None)
        if not seat.asked:
            seat.fetch(self._held())
        if seat.tab == "label" and (ruled := desk.decision):
            screen.ruling = Ruling(ruled.decision, ruled.summary, ruled.reasons, ruled.unproven)
        elif asked := seat.asked:
            screen.card, screen.note = cards.card_for(asked, name), seat.note
            screen.was_skipped = asked.key in seat.skipped
            if seat.tab == "label":
                self._unprepared.add(seat)
            if seat.tab == "disputes":
                seen = (cards.turned(answer, asked, name) for answer in said.get(asked.key, ()))
                screen.opinions = [Opinion(a.labeller, a.verdict, a.note) for a in seen]

    def _review(self, candidate: str) -> dict[str, object]:
        review = attempt(lambda: approvals.review(self._first, candidate))
        if isinstance(review, Problem):
            return {"candidate": candidate, "problem": review}
        return cards.approval(review)

    def _held(self) -> list[str]:
        return [key for seat in self._seats.values() if (key := seat.held)]

    def _meter(self, desk: Desk) -> Meter:
        """It moves only when it counts more: not when a late answer or a settled one comes in."""
        shown = now = desk.standing()
        if now.strength is not None:
            if now.decision or not self._metered or len(now.counted) > len(self._metered.counted):
                self._metered = now
                for seat in self._seats.values():
                    seat.seal(now.counted)
            shown = self._metered
        more = shown.more_labels and max(1, shown.more_labels + len(shown.counted) - now.labels)
        return Meter(now.labels, shown.strength, more)

    def prepare(self) -> None:
        """Draw the next case while people read theirs. After a failure it waits to be asked."""
        if self._unprepared and self._draws_ahead:
            seat = self._unprepared.pop()
            drawn = attempt(lambda: seat.desk.cases(1, [*self._held(), *seat.skipped]))
            self._draws_ahead = not isinstance(drawn, Problem)

    def notes(self) -> list[str]:
        """On all that was done, but for what the report leads with."""
        first = self._first
        approved = first.approved if first.need == "gate" else first.approved[:-1]
        others = [
            d for d in self._desks.values() if d is not first or (d.approved and not d.candidate)
        ]
        return [one.summary for one in approved if one is not first.decision] + [
            f"The project has {plural(count, 'drawn label')} {USES[desk.need][0]}."
            for desk in others
            if (count := desk.standing().labels)
        ]
