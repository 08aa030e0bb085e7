"""The `[skills]` table of a config."""

from typing import Annotated, Any

from msgspec import Meta

from gaugeblock.search.skills.loop import Count, Settings, Staff

_Phase = tuple[Annotated[int, Meta(ge=0, le=1000)], Count]


class Skills(Settings, frozen=True, kw_only=True):
    schedule: Annotated[tuple[_Phase, ...], Meta(min_length=1, max_length=100)] = (
        (15, 25),
        (8, 25),
        (5, 25),
        (2, 25),
    )
    """The rounds of the metric loop and then of the skill loop, for each phase."""
    router: Any = None
    critic: Any = None
    writer: Any = None
    """`"model"`, `"measured"` or a function. By default a model, if one is named."""
    auditor: Any = None
    """A judge of pairs, for the final audit. By default a plain prompt, if a model is named."""

    @property
    def own(self) -> dict[str, Any]:
        """The parts that the user's functions play."""
        given = {part: getattr(self, part) for part in Staff._fields}
        return {part: one for part, one in given.items() if callable(one) or ".py" in str(one)}

    @property
    def rounds(self) -> int:
        return sum(rounds for _, rounds in self.schedule)
