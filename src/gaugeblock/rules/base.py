"""The protocol that every rule follows."""

from collections.abc import Iterator

from msgspec import Struct

from gaugeblock.core.cases import Kind
from gaugeblock.core.judgments import Judgment
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.expressions import Detector


class Needs(Struct, frozen=True):
    """What a rule must be given besides an input and its output."""

    peers: bool = False
    database: bool = False
    execution: bool = False
    columns: tuple[str, ...] = ()

    def describe(self) -> list[str]:
        flags = {
            "several outputs per task": self.peers,
            "a database": self.database,
            "a sandbox to run code in": self.execution,
        }
        named = ", ".join(self.columns[:3])
        more = f" and {len(self.columns) - 3} more" if len(self.columns) > 3 else ""
        columns = [f"the columns {named}{more}"] if self.columns else []
        return [*(what for what, needed in flags.items() if needed), *columns]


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

    def judge(self, batch: Batch) -> list[Judgment]:
        raise NotImplementedError

    def outline(self) -> list[str]:
        """The rule as a few indented lines for a person."""
        raise NotImplementedError

    def detectors(self) -> Iterator[Detector]:
        return iter(())
