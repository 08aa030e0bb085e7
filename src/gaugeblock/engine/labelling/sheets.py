"""Cases written out for labelling elsewhere, and the labels read back."""

from pathlib import Path

from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.engine.labelling.report import Labelling


def export(desk: Desk, path: Path, count: int | None) -> Labelling:
    raise NotImplementedError
