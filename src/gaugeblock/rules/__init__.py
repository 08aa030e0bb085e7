"""Rules, and the criteria that hold them."""

from gaugeblock.rules.base import Needs
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.column import Column
from gaugeblock.rules.criterion import Criterion, Rule, Standard
from gaugeblock.rules.expressions import AllOf, AnyOf, AtLeast, Detector, Expression, Not, Vote
from gaugeblock.rules.metrics import Grade, Metric, PassFail, Prefer

__all__ = [
    "AllOf",
    "AnyOf",
    "AtLeast",
    "Batch",
    "Column",
    "Criterion",
    "Detector",
    "Expression",
    "Grade",
    "Metric",
    "Needs",
    "Not",
    "PassFail",
    "Prefer",
    "Rule",
    "Standard",
    "Vote",
]
