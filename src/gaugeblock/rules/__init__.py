"""Rules, and the criteria that hold them."""

from gaugeblock.rules.base import Needs
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.cards import Card
from gaugeblock.rules.checker import Checker
from gaugeblock.rules.column import Column
from gaugeblock.rules.criterion import Criterion, Standard
from gaugeblock.rules.expressions import AllOf, AnyOf, AtLeast, Detector, Expression, Not, Vote
from gaugeblock.rules.metrics import Grade, Metric, PassFail, Prefer
from gaugeblock.rules.panel import Panel, Rule
from gaugeblock.rules.prompt import Prompt
from gaugeblock.rules.rubric import Rubric

__all__ = [
    "AllOf",
    "AnyOf",
    "AtLeast",
    "Batch",
    "Card",
    "Checker",
    "Column",
    "Criterion",
    "Detector",
    "Expression",
    "Grade",
    "Metric",
    "Needs",
    "Not",
    "Panel",
    "PassFail",
    "Prefer",
    "Prompt",
    "Rubric",
    "Rule",
    "Standard",
    "Vote",
]
