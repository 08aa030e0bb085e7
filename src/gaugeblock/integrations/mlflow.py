"""A criterion as a scorer for `mlflow.genai.evaluate`."""

from typing import Any

from gaugeblock.core.errors import needs_extra
from gaugeblock.integrations.ruler import Given, Ruler
from gaugeblock.tables.logs.mlflow import input_of, output_of

with needs_extra("mlflow"):
    from mlflow.entities import AssessmentError, AssessmentSource, Feedback, SpanType, Trace
    from mlflow.genai import Scorer


class CriterionScorer(Scorer):
    criterion: str
    """Its hash, which so becomes part of the digest by which MLflow tells scorers apart."""
    _ruler: Ruler
    _bar: float | None

    def __call__(
        self,
        *,
        inputs: Any = None,
        outputs: Any = None,
        expectations: dict[str, Any] | None = None,
        trace: Trace | None = None,
    ) -> Feedback:
        columns = _retrieved(trace) | (inputs if isinstance(inputs, dict) else {})
        for name, cell in (expectations or {}).items():
            columns["reference" if name == "expected_response" else name] = cell
        judgment = self._ruler.judge(input_of(inputs), output_of(outputs), columns)
        details: dict[str, Any] = {
            "name": self.name,
            "rationale": judgment.feedback,
            "source": AssessmentSource("CODE", self.name),
            "metadata": {"gaugeblock.criterion": self.criterion},
        }
        if (value := judgment.value) is None:
            code = judgment.status.upper()
            return Feedback(error=AssessmentError(code, judgment.note), **details)
        return Feedback(value=value if self._bar is None else value >= self._bar, **details)


def scorer(criterion: Given, *, pass_at: float | None = None, **options: Any) -> Scorer:
    """Inputs and expectations are columns, and `expected_response` is `reference`.

    Args:
        pass_at: Turns grades, or wins against a baseline, into passes and failures.
    """
    ruler = Ruler(criterion, **options)
    gives_numbers = pass_at is None and ruler.scorer.kind != "pass_fail"
    name = ruler.name if pass_at is None else f"{ruler.name}-from-{pass_at:g}"
    made = CriterionScorer(name=name, criterion=ruler.hash)
    made._ruler, made._bar = ruler, None if gives_numbers else ruler.bar(pass_at)
    return made


def _retrieved(trace: Trace | None) -> dict[str, Any]:
    spans = trace.search_spans(span_type=SpanType.RETRIEVER) if trace else []
    found = [document for span in spans for document in span.outputs or []]
    passages = [one.get("page_content") if isinstance(one, dict) else one for one in found]
    return {"context": passages} if passages else {}
