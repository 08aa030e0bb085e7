"""What the open labels leave unsettled about a finalist's values, however it came by them."""

from collections.abc import Iterator, Sequence

from gaugeblock.core.cases import Row
from gaugeblock.core.decisions import Step
from gaugeblock.engine.promotion.contest import Contest, Finding
from gaugeblock.engine.promotion.flips import flip_set
from gaugeblock.rules.dimensions import Weighed, read
from gaugeblock.rules.values import Readings
from gaugeblock.search.values.accounts import calibrated
from gaugeblock.search.values.cautions import cautions
from gaugeblock.search.values.doubt import Doubt
from gaugeblock.search.values.start import MOST_DIMENSIONS, own_values
from gaugeblock.search.values.testimony import Testimony


def with_doubts(contest: Contest, finding: Finding) -> Finding:
    weighed, sample = contest.finalist.applied, contest.sample
    if not isinstance(weighed, Weighed) or len(weighed.values.weights) > MOST_DIMENSIONS:
        return finding
    _, inside, batch = sample.frame(contest.finalist)
    if not inside:
        return finding
    rows, readings = [sample.rows[at] for at in inside], read(weighed.rule, batch)
    said = Testimony.of(contest.kind, readings, [row.label for row in rows], batch.tasks)
    if not said.varies:
        return finding
    doubt, reasons = Doubt(said, weighed.values), [*finding.reasons]
    if contest.is_revision and not contest.incumbent:
        own = calibrated(said, own_values(weighed.rule, readings), None)
        old, new = (one.verdicts(readings, contest.kind) for one in (own, weighed.values))
        reasons += flip_set(rows, old, new, "the rule's own weights")
    weights = doubt.ranges()
    reasons += [
        f"{name} has {weighed.values.share(name):.2f} of the weight; "
        f"the labels allow {share.low:.2f} to {share.high:.2f}."
        for name, share in weights.items()
    ]
    caveats = [*finding.caveats, *cautions(said, weighed.values, batch.cases)]
    if contest.is_revision:
        caveats.append("No sealed label has tested these values, and the open ones flatter them.")
    return finding._replace(
        reasons=reasons,
        caveats=(*caveats, *_request(doubt, readings, rows, contest.kind == "pairwise")),
        weights=weights,
        also=(_LABEL,) if any(row.label is None for row in rows) else (),
    )


_LABEL = Step("gaugeblock label --for dev", "label the cases that would narrow the weights most")


def _request(doubt: Doubt, readings: Readings, rows: Sequence[Row], is_pair: bool) -> Iterator[str]:
    unlabelled = [at for at, row in enumerate(rows) if row.label is None]
    if unlabelled:
        best = rows[next(doubt.narrowing(readings, unlabelled))]
        what = "pair" if is_pair else "output"
        yield f"A label for the {what} {best.id} would narrow the weights most."
    elif names := doubt.trade_off():
        what = "a pair with one output ahead on {} and the other on {}"
        what = (
            what if is_pair else "outputs that are high on one of {} and {}, and low on the other"
        )
        yield f"To narrow the weights most, add and label {what.format(*names)}."
