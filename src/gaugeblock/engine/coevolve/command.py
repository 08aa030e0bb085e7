"""Running a method, and reading finished runs back."""

from contextlib import closing
from pathlib import Path

import msgspec

from gaugeblock.engine.coevolve.accel import Curriculum, accel
from gaugeblock.engine.coevolve.accel_config import LevelConfig
from gaugeblock.engine.coevolve.config import AnyConfig
from gaugeblock.engine.coevolve.eureka import eureka
from gaugeblock.engine.coevolve.eureka_results import Rewarded
from gaugeblock.engine.coevolve.ratchet.results import Ratcheted
from gaugeblock.engine.coevolve.ratchet.run import double_ratchet
from gaugeblock.engine.coevolve.red_queen.run import Ending, red_queen
from gaugeblock.engine.coevolve.results import Coevolution
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.events import Coevolved


def coevolve(
    space: Workspace, config: AnyConfig, base: Path, project: Path
) -> Coevolution | Ratcheted | Rewarded | Curriculum:
    if isinstance(config, LevelConfig):
        return accel(space, config, base, project)
    if config.method == "eureka":
        return eureka(space, config, base, project)
    run = Run(space, config, base, project)
    with closing(run.journal):
        return red_queen(run) if config.method == "rqgm" else double_ratchet(run)


def red_queen_runs(space: Workspace) -> list[Coevolution]:
    """From the ledger alone, oldest first."""
    return [
        msgspec.convert(space.ledger.detail(seq), Ending).result
        for seq, _, event in space.ledger.of(Coevolved)
        if (event.method, event.step) == ("rqgm", "result")
    ]
