"""Strategies for Hypothesis. Set FUZZ_EXAMPLES to try more of them, and at random."""

import copy
import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from gaugeblock.sandbox import Outcome, Run

QUICK = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 20)),
    derandomize="FUZZ_EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
TEXT = st.text("ab1 \t\r\n\0\x1b\x7f\x85\x9b\"'\\#.{}é中\u202e\u2028\ufeff😀", max_size=8)
_EXTREMES = [0, -1, 10**30, 10**400, 1e308, 5e-324, float("inf"), float("nan"), True, "", [], {}]
_JUNK = st.sampled_from([*_EXTREMES, [1, 1], [5, -5], "-" * 500 + "1", "label", "\0", "~x"]) | TEXT


def spliced(*pieces):
    """Texts made mostly of the pieces that a parser looks for."""
    piece = st.sampled_from(pieces)
    return st.lists(st.one_of(piece, piece, piece, TEXT), max_size=14).map("".join)


@st.composite
def damaged(draw, whole):
    """The tables and lists with one value, at any depth, spoilt or left out."""
    root = copy.deepcopy(whole)
    places = [(root, key) for key in root]
    for part, key in places:
        if isinstance(inner := part[key], dict | list):
            places += [(inner, k) for k in (inner if type(inner) is dict else range(len(inner)))]
    part, key = places[draw(st.integers(0, len(places) - 1))]
    if (junk := draw(_JUNK | st.none())) is None:
        del part[key]
    else:
        part[key] = junk
    return root


def unexecuted(jobs, step):
    """A runner in which every call raises."""
    return [Run(Outcome("returned"), (Outcome("raised", "E"),) * len(job.calls)) for job in jobs]
