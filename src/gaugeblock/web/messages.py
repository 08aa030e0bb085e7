"""All that passes between the page and the server."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from gaugeblock.core.cases import Kind, Need, Verdict
from gaugeblock.web.markup import Node

Tab: TypeAlias = Literal["label", "second", "disputes", "approvals"]
Name: TypeAlias = Annotated[str, Meta(max_length=80)]
Words: TypeAlias = Annotated[str, Meta(max_length=4000)]


class Action(Struct, frozen=True, kw_only=True, tag_field="do", tag=str.lower):
    name: Name = ""
    turn: str = ""
    """That of the screen on which it was done. It stands in for the case's id."""


class Look(Action, frozen=True):
    tab: Tab | None = None
    need: Need | None = None


class Give(Action, frozen=True):
    verdict: Verdict | None
    """In the order that was shown. None is “cannot tell”."""
    note: Words = ""


class Skip(Action, frozen=True):
    pass


class Undo(Action, frozen=True):
    pass


class Approve(Action, frozen=True):
    candidate: str
    against: str | None
    by: Name
    why: Words
    gives_up: Words = ""


class Finish(Action, frozen=True):
    pass


Request: TypeAlias = Look | Give | Skip | Undo | Approve | Finish


class Problem(Struct, frozen=True):
    cause: str
    remedy: str


class Text(Struct, frozen=True):
    title: str
    raw: str
    formatted: list[Node] | None


class Card(Struct, frozen=True):
    given: list[Text]
    outputs: list[Text]


class Opinion(Struct, frozen=True):
    who: str
    verdict: Verdict | None
    note: str = ""


class Flipped(Struct, frozen=True):
    card: Card
    old: Verdict | None
    new: Verdict | None
    label: Verdict | None


class Meter(Struct, frozen=True):
    labels: int
    strength: float | None
    more_labels: int | None


class Ruling(Struct, frozen=True):
    decision: str
    summary: str
    reasons: list[str]
    unproven: list[str]


class Screen(Struct, kw_only=True):
    turn: str
    tab: Tab
    kind: Kind
    scale: tuple[float, float] | None
    need: Need
    needs: list[Need]
    can_undo: bool = False
    waiting: dict[Tab, int] = {}
    meter: Meter | None = None
    card: Card | None = None
    note: str = ""
    was_skipped: bool = False
    opinions: list[Opinion] = []
    """What people said, and only where they disagree."""
    ruling: Ruling | None = None
    approvals: list[dict[str, object]] = []
    problem: Problem | None = None
    """With what comes next. What was done has been stored."""
