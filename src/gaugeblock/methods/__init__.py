"""Published methods, one short file each. A method proposes; only `challenge` promotes."""

from gaugeblock.methods.auto import Auto
from gaugeblock.methods.autocalibrate import AutoCalibrate
from gaugeblock.methods.double_ratchet import DoubleRatchet
from gaugeblock.methods.dr_tulu import DrTulu
from gaugeblock.methods.evorubric import EvoRubric
from gaugeblock.methods.opencomputer import OpenComputer
from gaugeblock.methods.skillcoach import SkillCoach
from gaugeblock.methods.tune import Tune
from gaugeblock.methods.values import InferValues
from gaugeblock.search.development import Proposer

METHODS: dict[str, Proposer] = {
    "auto": Auto(),
    "double-ratchet": DoubleRatchet(),
    "tune": Tune(),
    "autocalibrate": AutoCalibrate(),
    "evorubric": EvoRubric(),
    "dr-tulu": DrTulu(),
    "skillcoach": SkillCoach(),
    "values": InferValues(),
    "opencomputer": OpenComputer(),
}
WITHOUT_MODELS = ("auto", "double-ratchet", "values", "opencomputer")
WITHOUT_LABELS = ("opencomputer",)
"""These have an anchor of their own, and see every open case."""
