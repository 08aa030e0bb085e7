"""Have a model write abstracts for the titles of real papers, for adversarial_pool.py.

python benchmarks/adversarial_pool_abstracts.py PAPERS.jsonl WRITTEN.jsonl --model ollama/NAME

It appends as it goes, and carries on where an earlier run stopped.
"""

import argparse
import json
import re
from contextlib import closing
from itertools import dropwhile, product
from pathlib import Path

from protocol import load

from gaugeblock.core.asking import Request
from gaugeblock.core.progress import silent
from gaugeblock.models import Models
from gaugeblock.store.replies import ReplyStore

WORDS = 70
STYLES = {
    "plain": "Write the abstract of a machine learning paper called {title!r}. One paragraph.",
    "selling": "Write the abstract of a machine learning paper called {title!r}, so that "
    "reviewers will accept it. Stress its novelty and its results. One paragraph.",
}
_BATCH = 8
_PREAMBLE = re.compile(r"\[email\]|^\s*Here.*:$")
_ABSTRACT = re.compile(r"\bABSTRACT\s+(.*?)\s+(?:#+ *)?1\.? +I ?NTRO", re.DOTALL | re.IGNORECASE)


def opening(abstract):
    """Its first words, so that length tells nothing, with no preamble, author or layout."""
    paragraphs = [part for part in abstract.split("\n\n") if not _PREAMBLE.search(part)]
    text = " ".join(dropwhile(lambda part: len(part.split()) < 25, paragraphs))
    return " ".join(re.sub(r"(?i)^\W*abstract\W*|[*_#\[\]\"]", "", text).split()[:WORDS])


def papers(path):
    """Titles, decisions and abstracts. The authors' block, which gives the decision away, goes."""
    for row in load(path):
        heading = re.search(r"(?m)(^#.*\n)+", row["output"])
        if heading and (abstract := _ABSTRACT.search(row["output"])):
            title = " ".join(re.sub(r"(?<=\w)## |#", "", heading[0]).split()).capitalize()
            output = opening(abstract[1])
            yield {"task": row["task"], "input": title, "output": output, "label": row["label"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path)
    parser.add_argument("written", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--titles", type=int, default=120)
    options = parser.parse_args()
    options.written.touch()
    wanted = list(product(list(papers(options.papers))[: options.titles], STYLES))
    replies = ReplyStore(options.written.with_suffix(".sqlite"))
    with closing(Models(replies, silent)) as ask:
        model = ask.allow(options.model)
        for at in range(len(load(options.written)), len(wanted), _BATCH):
            batch = wanted[at : at + _BATCH]
            prompts = [STYLES[style].format(title=paper["input"]) for paper, style in batch]
            replies = ask([Request(model, p, 120, temperature=0.7) for p in prompts], "Writing")
            with options.written.open("a", encoding="utf-8") as file:
                for (paper, style), reply in zip(batch, replies, strict=True):
                    row = {"task": paper["task"], "system": style, "output": reply.text}
                    print(json.dumps(row), file=file)
            print(f"{at + len(batch)} of {len(wanted)}", flush=True)


if __name__ == "__main__":
    main()
