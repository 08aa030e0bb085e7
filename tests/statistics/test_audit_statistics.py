"""The promises behind an audit's intervals and findings, in seeded simulation."""

import numpy as np
import pytest

from gaugeblock.core.cases import Case, Row
from gaugeblock.engine.audit import faults
from gaugeblock.engine.audit.agreement import Marked
from gaugeblock.engine.audit.findings import surviving
from gaugeblock.stats.agreement import balanced_mean, concordance, krippendorff_alpha
from gaugeblock.stats.contrast import contrast, two_sided


@pytest.mark.parametrize("within_tasks", [False, True])
def test_concordance_is_the_count_over_all_pairs(within_tasks):
    rng = np.random.default_rng(0)
    labels, tasks = rng.integers(1, 6, 60).astype(float), rng.integers(0, 8, 60)
    scores = np.round(labels + rng.normal(size=60))
    scores[:5] = np.nan
    gap, lead = labels[:, None] - labels, scores[:, None] - scores
    counted = (gap > 1) & (gap <= 3) & ((tasks[:, None] == tasks) | (not within_tasks))
    expected = ((lead > 0) + (lead == 0) / 2)[counted].mean()
    found = concordance(scores, labels, tasks.tolist(), (1, 3), within_tasks)
    assert found.estimate == pytest.approx(expected)


def test_the_interval_of_an_order_accuracy_covers_with_clustered_rows():
    rng, tasks, hits = np.random.default_rng(1), np.repeat(np.arange(25), 4), []
    for _ in range(100):
        labels = (rng.random(25) < 0.5)[tasks].astype(float)
        scores = labels + rng.normal(size=25)[tasks]
        found = concordance(scores, labels, tasks.tolist())
        hits.append(found.low <= 0.7602 <= found.high)
    assert np.mean(hits) >= 0.94


@pytest.mark.parametrize(("labels", "size"), [(30, 1), (30, 5), (100, 5)])
def test_balanced_accuracy_is_covered_when_a_class_is_a_task_or_two(labels, size):
    rng, tasks, hits = np.random.default_rng(4), np.repeat(np.arange(labels // size), size), []
    while len(hits) < 300:
        classes = (rng.random(labels // size) < 0.9)[tasks]
        right = rng.random(labels) < rng.beta(0.9, 0.1, labels // size)[tasks]
        if not classes.all():
            mean = balanced_mean(right.astype(float), tasks.tolist(), (0, 1), classes)
            hits.append(min(mean.p_value(0.9), mean.negated().p_value(-0.9)) > 0.025)
    assert np.mean(hits) >= 0.94


def test_alpha_matches_a_sum_over_pairs_of_grades():
    # Squared differences sum to 4 within the units, and to 160 over all 30 ordered pairs.
    assert krippendorff_alpha([[1, 1], [2, 3], [5, 4]], False) == pytest.approx(
        1 - (4 / 6) / (160 / 30)
    )


def test_a_contrast_is_not_fooled_by_the_mix_of_strata_or_by_clusters():
    rng, tasks, alarms = np.random.default_rng(2), np.repeat(np.arange(100), 5), 0
    for _ in range(300):
        stratum = rng.random(100) < 0.5
        sides = np.where(rng.random(100) < np.where(stratum, 0.8, 0.2), 1, -1)
        values = rng.random(100) < np.where(stratum, 0.9, 0.3)
        mean = contrast(values[tasks], sides[tasks], stratum[tasks], tasks.tolist())
        alarms += two_sided(mean) <= 0.05
    assert alarms <= 15


def test_many_slices_do_not_make_a_fair_judge_faulty():
    rng, alarms = np.random.default_rng(3), 0
    for _ in range(100):
        labels = rng.choice(["pass", "fail"], 320).tolist()
        rows = [
            Row(
                Case("q", ("x" * rng.integers(1, 99),), columns={"slice": f"s{n % 8}"}),
                str(n),
                str(n),
                "own" if rng.random() < 0.5 else "other",
                label=label,
            )
            for n, label in enumerate(labels)
        ]
        verdicts = np.where(rng.random(320) < 0.5, labels, rng.choice(["pass", "fail"], 320))
        marked = Marked.of(rows, verdicts.tolist(), [True] * 320, "pass_fail", "pass_fail")
        tests = [
            *faults.weak_slices(marked),
            *faults.length_preference(marked),
            *faults.self_preference(marked, ["own"]),
        ]
        assert len(tests) >= 3
        alarms += bool(surviving(tests))
    assert alarms <= 5
