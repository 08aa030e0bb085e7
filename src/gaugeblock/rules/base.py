"""The protocol that every rule follows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta, Struct

from gaugeblock.checks import CHECKS
from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.judgments import Judgment
from gaugeblock.judges.prompted import Judge
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.expressions import Detector

Positive: TypeAlias = Annotated[float, Meta(gt=0, le=1e6)]


class Needs(Struct, frozen=True):
    """What a rule must be given besides an input and its output."""

    peers: bool = False
    database: bool = False
    execution: bool = False
    columns: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    """An empty name stands for a model that is yet to be chosen."""

    @staticmethod
    def of_all(parts: Sequence["Needs"]) -> "Needs":
        return Needs(
            peers=any(part.peers for part in parts),
            database=any(part.database for part in parts),
            execution=any(part.execution for part in parts),
            columns=tuple(dict.fromkeys(column for part in parts for column in part.columns)),
            models=tuple(dict.fromkeys(model for part in parts for model in part.models)),
        )

    @staticmethod
    def of_detectors(detectors: Iterable[Detector], kind: Kind) -> "Needs":
        def of(detector: Detector) -> Needs:
            needed, settings = CHECKS[detector.check].needs, detector.settings
            columns = [*settings.get("weights", ()), *filter(None, [settings.get("column")])]
            if "judge" in settings:
                columns += msgspec.convert(settings["judge"], Judge).extra_columns
            return Needs(
                peers="peers" in needed and kind != "pairwise",
                database="database" in needed,
                execution="execution" in needed,
                columns=tuple(columns),
                models=(settings["model"],) if "model" in needed else (),
            )

        return Needs.of_all(list(map(of, detectors)))

    def describe(self) -> list[str]:
        flags = {
            "several outputs per task": self.peers,
            "a database": self.database,
            "a sandbox to run code in": self.execution,
        }
        named = ", ".join(self.columns[:3])
        more = f" and {len(self.columns) - 3} more" if len(self.columns) > 3 else ""
        columns = (
            [f"the column{'s' * bool(self.columns[1:])} {named}{more}"] if self.columns else []
        )
        models = [f"the model {model}" if model else "a model" for model in self.models]
        return [*(what for what, needed in flags.items() if needed), *columns, *models]


def verdict_for(kind: Kind, score: float, pass_at: float) -> Verdict:
    """From a grade, or from a score in which 1 is a sure pass or a sure win for `a`."""
    if kind == "pass_fail":
        return "pass" if score >= pass_at else "fail"
    if kind == "pairwise":
        return "a" if score > 0.5 else "b" if score < 0.5 else "tie"
    return round(score, 4)


class BaseRule(
    Struct, frozen=True, tag_field="kind", forbid_unknown_fields=True, omit_defaults=True
):
    """What judges one case."""

    @property
    def gives(self) -> Kind:
        """The kind of its verdicts."""
        raise NotImplementedError

    @property
    def needs(self) -> Needs:
        raise NotImplementedError

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The lowest and highest grade, if it says."""
        return None

    @property
    def proved_by(self) -> Step | None:
        """How a new one is tested, if not on labels."""
        return None

    @property
    def is_replayed(self) -> bool:
        """Whether a change to it is tested by judging every stored run again."""
        return False

    def covers(self, task: str) -> bool:
        """False if it is written for certain inputs, and this is not one."""
        return True

    def judge(self, batch: Batch) -> list[Judgment]:
        raise NotImplementedError

    def outline(self) -> list[str]:
        """The rule as a few indented lines for a person."""
        raise NotImplementedError

    def detectors(self) -> Iterator[Detector]:
        return iter(())
