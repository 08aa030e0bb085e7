"""`gaugeblock final-audit`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.cli.layout import spent

if TYPE_CHECKING:
    from gaugeblock.engine.final_audit import FinalAudit


def body(result: FinalAudit) -> Iterator[str]:
    yield from spent(result.cost)
