"""A criterion as the evaluator of `gepa.optimize`, with feedback for its reflection."""

from gaugeblock.core.errors import needs_extra
from gaugeblock.integrations.ruler import Columns, Ruler, grounds

with needs_extra("gepa"):
    from gepa.adapters.default_adapter.default_adapter import EvaluationResult


class Evaluator(Ruler):
    """Scores from 0 to 1. `answer` is the column `reference`; `additional_context` holds others.

    GEPA cannot leave an output unscored, so one without a verdict earns 0, with a warning. The
    share that had one is an objective of its own, named after the criterion's hash.
    """

    def __call__(self, data: Columns, response: object) -> EvaluationResult:
        columns = {"reference": data["answer"]} if "answer" in data else {}
        columns |= {name: cell for name, cell in data.items() if name != "additional_context"}
        columns |= data.get("additional_context") or {}
        judgment = self.judge(data["input"], response, columns)
        scored = {f"scored by {self.name}": float(judgment.status == "ok")}
        return EvaluationResult(self.share(judgment) or 0.0, grounds(judgment), scored)
