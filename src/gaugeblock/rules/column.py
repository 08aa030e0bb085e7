"""A verdict that is already in the data."""

from gaugeblock.checks.base import excerpt
from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.judgments import Fired, Judgment, abstention, error
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.rules.base import BaseRule, Needs
from gaugeblock.rules.batch import Batch

_VERDICTS: dict[Kind, tuple[str, ...]] = {
    "pass_fail": ("pass", "fail"),
    "pairwise": ("a", "b", "tie"),
    "graded": (),
}


class Column(BaseRule, frozen=True, tag="column"):
    """Reads one column. Naming a column here is what allows the rule to see it."""

    name: str
    holds: Kind
    pass_at: float | None = None
    """The lowest number that passes, for a column of scores."""

    @property
    def gives(self) -> Kind:
        return self.holds

    @property
    def needs(self) -> Needs:
        return Needs(columns=(self.name,))

    def judge(self, batch: Batch) -> list[Judgment]:
        cells = [case.columns.get(self.name) for case in batch.cases]
        judgments = {cell: self._judge(cell) for cell in set(cells)}
        return [judgments[cell] for cell in cells]

    def _judge(self, cell: str | float | None) -> Judgment:
        if cell is None:
            return abstention(f"{self.name} is empty")
        verdict = self._verdict(cell)
        if verdict is None:
            wanted = " or ".join(_VERDICTS[self.holds]) or "a number"
            return error(f"{self.name} holds “{excerpt(str(cell))}”, not {wanted}")
        fired = () if verdict == "pass" else (Fired(self.name, f"recorded as {cell}"),)
        return Judgment("ok", verdict, fired)

    def _verdict(self, cell: str | float) -> Verdict | None:
        try:
            verdict = parse_verdict(cell)
        except ValueError:
            return None
        if not isinstance(verdict, float):
            return verdict if verdict in _VERDICTS[self.holds] else None
        if self.holds == "pass_fail" and self.pass_at is not None:
            return "pass" if verdict >= self.pass_at else "fail"
        if self.holds == "pass_fail":
            return {1.0: "pass", 0.0: "fail"}.get(verdict)
        return verdict if self.holds == "graded" else None

    def outline(self) -> list[str]:
        bar = "" if self.pass_at is None else f", passing at {self.pass_at:g} or more"
        return [f"Take the verdict recorded in {self.name}{bar}"]
