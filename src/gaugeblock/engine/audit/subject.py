"""The judge under audit, and the cases that it is tried on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gaugeblock.core.asking import repeated
from gaugeblock.core.cases import Kind, Row
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine.judging import judge
from gaugeblock.engine.naming import Named
from gaugeblock.engine.workspace import Workspace


@dataclass(frozen=True)
class Subject:
    space: Workspace
    named: Named
    rows: list[Row]
    """In scope, each with a task. No sealed label is here unless its opening is recorded."""

    @property
    def kind(self) -> Kind:
        return self.named.criterion.rule.gives

    @cached_property
    def judgments(self) -> list[Judgment]:
        return self.judge(self.rows)

    def judge(self, rows: Sequence[Row], repeat: int = 0) -> list[Judgment]:
        """With `repeat`, a model is really asked again."""
        return judge(self.space, self.named.criterion, rows, repeated(self.space.ask, repeat))
