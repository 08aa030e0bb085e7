"""A criterion as a DSPy metric, with feedback for `dspy.GEPA`."""

from typing import Any

from gaugeblock.core.errors import Halt, InputError, needs_extra
from gaugeblock.integrations.ruler import Given, Ruler, grounds

with needs_extra("dspy"):
    import dspy


class Score(dspy.Prediction):
    def __bool__(self) -> bool:
        """Bootstrapping keeps a demonstration if its score is true, as any `Prediction` is."""
        return float(self) == 1


class Metric(Ruler):
    """Scores from 0 to 1. The example's and the prediction's other fields are columns.

    DSPy cannot leave an output unscored, so one without a verdict earns 0, with a warning, and is
    in `counts`. An outage, a cap or a missing column stops the run, by raising `Halt`.

    Args:
        input: The example's field that is the input, if not all of its inputs are.
        output: The prediction's field to judge, if it has several besides `reasoning`.
    """

    def __init__(
        self, criterion: Given, *, input: str = "", output: str = "", **options: Any
    ) -> None:
        super().__init__(criterion, **options)
        self._input, self._output = input, output

    def __call__(
        self,
        example: dspy.Example,
        prediction: Any,
        trace: object = None,
        pred_name: object = None,
        pred_trace: object = None,
    ) -> Score:
        try:
            return self._score(example, prediction)
        except Exception as error:
            raise Halt(error) from error

    def _score(self, example: dspy.Example, prediction: Any) -> Score:
        if not isinstance(prediction, dspy.Example):
            prediction = dspy.Prediction(**{self._output or "output": prediction})
        given, made = dict(example.items()), dict(prediction.items())
        inputs = _chosen(given, self._input) if self._input else _main(example.inputs())
        outputs = _chosen(made, self._output) if self._output else _main(prediction)
        if len(outputs) != 1:
            raise InputError(
                f"The prediction has the fields {', '.join(made)}.",
                "Name the one to judge with `output=`.",
            )
        # A program that retrieves supplies the context, but never its own reference or baseline.
        columns = given | {name: made[name] for name in made.keys() & {"context"}}
        input = next(iter(inputs.values())) if len(inputs) == 1 else inputs
        judgment = self.judge(input, next(iter(outputs.values())), columns)
        return Score(
            score=self.share(judgment) or 0.0,
            feedback=grounds(judgment),
            status=judgment.status,
            criterion=self.hash,
        )


def _main(fields: dspy.Example) -> dict[str, Any]:
    main = {name: cell for name, cell in fields.items() if name not in ("context", "reasoning")}
    return main or dict(fields.items())


def _chosen(fields: dict[str, Any], name: str) -> dict[str, Any]:
    if name not in fields:
        raise InputError(f"There is no field {name}.", f"Name one of: {', '.join(fields)}.")
    return {name: fields[name]}
