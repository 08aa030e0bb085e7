"""The README and the pages under docs/, and the code blocks in them.

An HTML comment on the line before a block says how the tests treat it:

- `file: NAME` saves the block under that name, for later blocks to use;
- `prints` has lines that the block before it must have printed;
- `needs: MODULE` runs it only where that module is installed;
- `not run: REASON` leaves it alone.
"""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]
_BLOCK = re.compile(r"^(?:<!-- ([\w ]+)(?:: (.+?))? -->\n+)?(`{3,})(\w*)\n((?s:.*?))^\3$", re.M)


class Block(NamedTuple):
    mark: str
    detail: str
    language: str
    text: str


def read(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page):
    found = _BLOCK.findall(read(page))
    return [Block(mark, detail, language, text) for mark, detail, _, language, text in found]


def first(page, language):
    return next(block.text for block in blocks(page) if block.language == language)


def prose(page):
    return _BLOCK.sub("", read(page))
