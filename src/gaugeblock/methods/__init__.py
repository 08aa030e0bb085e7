"""Published methods, one short file each. A method proposes; only `challenge` promotes."""

from gaugeblock.core.errors import InputError
from gaugeblock.methods.auto import Auto
from gaugeblock.methods.autocalibrate import AutoCalibrate
from gaugeblock.methods.double_ratchet import DoubleRatchet
from gaugeblock.methods.dr_tulu import DrTulu
from gaugeblock.methods.evorubric import EvoRubric
from gaugeblock.methods.frontier import Frontier
from gaugeblock.methods.gepa import Gepa
from gaugeblock.methods.opencomputer import OpenComputer
from gaugeblock.methods.skillcoach import SkillCoach
from gaugeblock.methods.tune import Tune
from gaugeblock.methods.values import InferValues
from gaugeblock.rules import Rule
from gaugeblock.search.development import Method, Proposer

PROPOSERS: dict[str, Proposer] = {
    "auto": Auto(),
    "double-ratchet": DoubleRatchet(),
    "tune": Tune(),
    "autocalibrate": AutoCalibrate(),
    "gepa": Gepa(),
    "evorubric": EvoRubric(),
    "dr-tulu": DrTulu(),
    "skillcoach": SkillCoach(),
    "values": InferValues(),
    "opencomputer": OpenComputer(),
}
METHODS: dict[str, Method] = {**PROPOSERS, "frontier": Frontier()}


def method_for(name: str, rule: Rule | None) -> str:
    """The method that a name comes to, when it starts from this rule."""
    own = (n for n, m in METHODS.items() if m.start and isinstance(rule, m.start.kind))
    if (start := METHODS[name].start) and not isinstance(rule, start.kind):
        raise InputError(
            f"The method {name} {start.purpose}, and there is none to start from.",
            f"Pass --from {start.example}.",
        )
    return next(own, name) if name == "auto" else name
