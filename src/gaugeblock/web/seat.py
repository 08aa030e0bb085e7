"""One person's place: the case before them, what they skipped, and what they can undo."""

import secrets
import time
from collections.abc import Collection
from typing import NamedTuple

from gaugeblock.core.errors import InputError
from gaugeblock.engine.labelling.answers import standing
from gaugeblock.engine.labelling.desk import Asked, Desk
from gaugeblock.store.draws import Answer, State
from gaugeblock.web.cards import turned
from gaugeblock.web.messages import Give, Request, Tab

# A case with no answer counts against a finalist, so none is left aside for long.
SKIPPED_FOR_MOVES = 3
HELD_FOR_SECONDS = 180


class Move(NamedTuple):
    asked: Asked
    desk: Desk
    tab: Tab
    before: Answer | None = None
    """What takes its answer back. A skip has none."""
    note: str = ""


class Seat:
    def __init__(self, name: str, desk: Desk, tab: Tab) -> None:
        self.name, self.desk, self.tab = name, desk, tab
        self.last: Request | None = None
        self.trail: list[Move] = []
        self.skipped: dict[str, int] = {}
        """With the move at which each is due again."""
        self._moves = 0
        self.show(None)

    def show(self, asked: Asked | None, note: str = "") -> None:
        self.asked, self.note = asked, note
        self.turn, self._since = secrets.token_urlsafe(12), time.monotonic()

    @property
    def held(self) -> str | None:
        is_recent = time.monotonic() - self._since < HELD_FOR_SECONDS
        return self.asked.key if self.asked and is_recent else None

    def fetch(self, held: Collection[str]) -> None:
        """The next case that no one else holds; one that was just skipped if there is no other."""
        resting = [key for key, due in self.skipped.items() if due > self._moves]
        for keys in ({*held, *resting[at:]} for at in range(len(resting) + 1)):
            if found := [one for one in self._offered(keys) if one.key not in keys]:
                self.show(found[0])
                return

    def _offered(self, without: Collection[str]) -> list[Asked]:
        if self.tab == "label":
            return self.desk.cases(1, without)
        if self.tab == "second":
            return self.desk.second_opinions(self.name, len(without) + 1)
        return [dispute.asked for dispute in self.desk.disputes()]

    def give(self, given: Give) -> None:
        asked, scale, verdict = self._current(), self.desk.scale, given.verdict
        if scale and isinstance(verdict, float) and not scale[0] <= verdict <= scale[1]:
            raise InputError(f"{verdict:g} is off the scale.", "Give {:g} to {:g}.".format(*scale))
        state: State = "unsure" if verdict is None else "given"
        if self.tab == "disputes":
            state = "settled"
        said = standing(self.desk.tally.now().said.get(asked.key, ()))
        withdrawn = Answer(asked.key, self.name, "withdrawn")
        before = next((answer for answer in said if answer.labeller == self.name), withdrawn)
        answer = Answer(asked.key, self.name, state, verdict, given.note.strip())
        self.desk.answer([turned(answer, asked, self.name)])
        self._move(Move(asked, self.desk, self.tab, before, given.note))

    def skip(self) -> None:
        self._move(move := Move(self._current(), self.desk, self.tab))
        self.skipped[move.asked.key] = self._moves + SKIPPED_FOR_MOVES

    def _current(self) -> Asked:
        if not self.asked:
            raise InputError("No case is being shown.", "Reload the page.")
        return self.asked

    def _move(self, move: Move) -> None:
        self.skipped.pop(move.asked.key, None)
        self.trail.append(move)
        self._moves += 1
        self.show(None)

    def undo(self) -> None:
        if not self.trail:
            raise InputError(
                "There is nothing to undo: an answer is final once the meter has counted it.",
                "To change one, have someone give a second opinion, and settle it.",
            )
        move = self.trail[-1]
        if move.before:
            move.desk.answer([move.before])
        self.trail.pop()
        self.skipped.pop(move.asked.key, None)
        self.desk, self.tab = move.desk, move.tab
        self.show(move.asked, move.note)

    def seal(self, counted: Collection[str]) -> None:
        """To change a counted answer and watch the meter would show what each judge said."""
        reach = [at for at, move in enumerate(self.trail, 1) if move.asked.key in counted]
        del self.trail[: max(reach, default=0)]
