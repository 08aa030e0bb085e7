"""From a config to the run of its method."""

from contextlib import closing
from pathlib import Path
from typing import TypeAlias

from gaugeblock.engine.coevolve.accel.config import LevelConfig
from gaugeblock.engine.coevolve.accel.run import Curriculum, accel
from gaugeblock.engine.coevolve.config import AnyConfig
from gaugeblock.engine.coevolve.eureka.results import Rewarded
from gaugeblock.engine.coevolve.eureka.run import eureka
from gaugeblock.engine.coevolve.ratchet.results import Ratcheted
from gaugeblock.engine.coevolve.ratchet.run import double_ratchet
from gaugeblock.engine.coevolve.red_queen.run import red_queen
from gaugeblock.engine.coevolve.results import Coevolution
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.workspace import Workspace

AnyRun: TypeAlias = Coevolution | Ratcheted | Rewarded | Curriculum
"""Of `rqgm`, of `double-ratchet`, of `eureka`, and of `accel` or `robust-plr`."""


def coevolve(space: Workspace, config: AnyConfig, base: Path) -> AnyRun:
    if isinstance(config, LevelConfig):
        return accel(space, config, base)
    if config.method == "eureka":
        return eureka(space, config, base)
    run = Run(space, config, base)
    with closing(run.journal):
        return red_queen(run) if config.method == "rqgm" else double_ratchet(run)
