"""`gaugeblock compare`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.cli.layout import spent

if TYPE_CHECKING:
    from gaugeblock.engine.compare.report import Comparison


def body(result: Comparison) -> Iterator[str]:
    yield from spent(result.cost)
