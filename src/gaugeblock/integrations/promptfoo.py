"""A criterion as a promptfoo assertion.

promptfoo counts whatever a Python assertion raises as the output's failure, but what a transform
raises as an error. So the judging is the assertion's `transform`, and its `value` hands that on:

    {type: javascript, transform: "file://judge.py", value: output}
"""

from typing import Any

from gaugeblock.integrations.ruler import Columns, Given, Ruler


class Assertion(Ruler):
    """Name one `get_transform` in that file. The test's variables are columns.

    The score is the pass flag, and the criterion's own value is a named score.

    Args:
        pass_at: The lowest grade that passes; for pairs, 1 for a win or 0.5 for a tie.
        input: The variable that is the input, if the whole prompt is not.
    """

    def __init__(
        self, criterion: Given, *, pass_at: float | None = None, input: str = "", **options: Any
    ) -> None:
        super().__init__(criterion, **options)
        self._bar, self._input = self.bar(pass_at), input

    def __call__(self, output: object, context: Columns) -> dict[str, Any]:
        variables = context["vars"]
        input = variables[self._input] if self._input else context["prompt"]["label"]
        judgment = self.judge(input, output, variables)
        value = self.required(judgment)
        return {
            "pass": value >= self._bar,
            "score": float(value >= self._bar),
            "reason": judgment.feedback,
            "namedScores": {self.name: value},
            "metadata": {"criterion": self.hash},
        }
