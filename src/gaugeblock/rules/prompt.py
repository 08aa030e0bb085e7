"""A judge prompt as a rule."""

from math import inf

from gaugeblock.core.cases import Kind
from gaugeblock.core.judgments import Fired, Judgment, abstention, error
from gaugeblock.judges.opinion import Opinion
from gaugeblock.judges.prompted import Judge
from gaugeblock.judges.reading import Unreadable
from gaugeblock.rules.base import BaseRule, Needs, verdict_for
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.expressions import Finite


class Prompt(Judge, BaseRule, frozen=True, kw_only=True, tag_field="kind", tag="prompt"):
    model: str = ""
    holds: Kind = "pass_fail"
    pass_at: Finite | None = None
    """The lowest grade, or chance of a pass, that passes. Unset, anything above the middle does."""

    def __post_init__(self) -> None:
        Judge.__post_init__(self)
        # With no format yet, the text may still turn out to state a scale.
        low, high = self.grades or (0, 1 if self.answers else inf)
        if self.pass_at is not None and not low < self.pass_at <= high:
            raise ValueError(f"`pass_at` must lie above {low:g}, and not beyond {high:g}")

    @property
    def gives(self) -> Kind:
        return self.holds

    @property
    def bounds(self) -> tuple[float, float] | None:
        return self.grades

    @property
    def needs(self) -> Needs:
        return Needs(columns=self.extra_columns, models=(self.model,))

    @property
    def bar(self) -> float:
        return sum(self.grades or (0, 1)) / 2 + 1e-9 if self.pass_at is None else self.pass_at

    def judge(self, batch: Batch) -> list[Judgment]:
        return list(map(self._judgment, self.opinions(batch.cases, self.model, batch.ask)))

    def _judgment(self, opinion: Opinion | Unreadable) -> Judgment:
        if isinstance(opinion, Unreadable):
            return error(opinion.why, Fired("reply", opinion.excerpt))
        if opinion.score is None:
            return abstention("the judge could not tell")
        verdict = verdict_for(self.holds, opinion.score, self.bar)
        fired = (Fired("prompt", opinion.reason),) if verdict == "fail" else ()
        return Judgment("ok", verdict, fired, opinion.reason)

    def outline(self) -> list[str]:
        is_paired = self.holds == "pairwise"
        settings = {
            "for a grade from {:g} to {:g}".format(*self.scale or (0, 0)): self.scale,
            self.answers.describe() if self.answers else "": self.answers,
            f"passing from {self.pass_at:g}" if self.pass_at else "": self.pass_at,
            "passing above the middle": self.holds == "pass_fail"
            and self.grades
            and not self.pass_at,
            "in both orders" if self.both_orders else "in one order": is_paired,
            "on token probabilities": is_paired
            if self.probabilities is None
            else self.probabilities,
            f"the mean of {self.samples} samples": self.samples > 1,
        }
        how = "; ".join(words for words, applies in settings.items() if applies)
        return [
            f"Ask {self.model or 'a model'}" + (f" ({how})" if how else ""),
            *(f"  criterion: {criterion}" for criterion in self.criteria),
            *(f"  > {line}".rstrip() for line in self.text.strip().splitlines()),
        ]
