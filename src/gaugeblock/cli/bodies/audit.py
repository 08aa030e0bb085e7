"""`gaugeblock audit`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.cli.layout import spent

if TYPE_CHECKING:
    from gaugeblock.engine.audit.report import Audit


def body(result: Audit) -> Iterator[str]:
    yield from spent(result.cost)
