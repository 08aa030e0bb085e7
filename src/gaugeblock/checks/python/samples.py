"""The `Input` and `Output` blocks of a task."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from gaugeblock.core.lazy import regex

_MOST_PARAGRAPHS = 20
_LABEL = regex(
    r"^[-#*=> \t]{0,20}(?P<sample>(?:sample|example|expected) )?"
    r"(?P<name>input|output|example|sample|explanation|note|constraint)s?(?: ?#?\d{1,2})?"
    r"[-*= \t]{0,20}(?::[-*=]{0,20}(?=\s)|:|\r?$)",
    re.I | re.M,
)
_FENCE_LINE = regex(r"^[ \t]*(?:```.*|\"\"\"|''')$", re.M)


class Sample(NamedTuple):
    input: str
    outputs: tuple[str, ...]
    """Ever more of the paragraphs that follow, since nothing marks where the output ends."""
    announced: bool
    """Whether a heading calls it an example. The same labels also head a format's description."""


@lru_cache(maxsize=1024)
def samples(prompt: str) -> tuple[Sample, ...]:
    labels = list(_LABEL.finditer(prompt))
    ends = [label.start() for label in labels[1:]] + [len(prompt)]
    sections = [
        (label, _FENCE_LINE.sub("", prompt[label.end() : end]).strip())
        for label, end in zip(labels, ends, strict=False)
    ]
    found, announced = [], False
    for (label, given), (following, shown) in pairwise(sections):
        names = label["name"].lower(), following["name"].lower()
        if names == ("input", "output") and given and shown:
            paragraphs = re.split(r"\n\s*\n", shown)[:_MOST_PARAGRAPHS]
            outputs = tuple(accumulate(paragraphs, "{}\n{}".format))
            found.append(Sample(given, outputs, announced or bool(label["sample"])))
        elif names[0] in ("example", "sample"):
            # A heading with an example of its own announces nothing further.
            announced = not given
    return tuple(found)
