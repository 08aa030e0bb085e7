"""Turning a page into one file. Every value passes through `text.py` and is then escaped."""

import base64
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from msgspec import Struct

from gaugeblock.core.errors import InputError
from gaugeblock.report.blocks import Block, Section, Tag
from gaugeblock.report.text import quoted, shown

# A long answer is set in two sizes.
_CLAUSES = re.compile(r"(?=.{80})(.{25,}?(?:[:;]|,(?= which| but))) (.+)")


class Page(Struct, frozen=True, kw_only=True):
    subject: str
    answer: str
    lead: list[Block]
    warnings: list[str]
    sections: list[Section]


@contextmanager
def destination(path: Path, is_dry_run: bool) -> Iterator[Callable[[Page], None]]:
    """Gives a function that writes the file whole. A bad path is refused before any long work."""
    if path.suffix.lower() != ".html" or os.path.isdir(path):  # noqa: PTH112, since Path's raises on a long name
        raise InputError(f"{path} is not an .html file.", "Name one, such as report.html.")
    if is_dry_run:
        yield lambda page: None
        return

    def write(page: Page) -> None:
        with _scratch_beside(path) as scratch:
            scratch.write_bytes(render(page).encode())
            if path.exists():
                shutil.copymode(path, scratch)
            scratch.replace(path.resolve())

    with _scratch_beside(path) as scratch:
        scratch.touch()
    yield write


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.resolve().parent) as folder:
            yield Path(folder, path.name)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}.",
            "Check that its folder exists, has room and may be written to.",
        ) from None


def render(page: Page) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: shown(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "quoted": lambda text, most: escape(quoted(text, most)),
        "shown": lambda text, most: escape(shown(text, most)),
        "kind": lambda block: type(block).__name__.lower(),
    }
    templates.tests["tag"] = lambda cell: isinstance(cell, Tag)
    style = (files(__package__) / "templates" / "style.css").read_text("utf-8")
    clauses = _CLAUSES.fullmatch(page.answer)
    headline, rest = clauses.groups() if clauses else (page.answer, "")
    return templates.get_template("page.html").render(
        page=page,
        headline=headline,
        rest=rest,
        style=Markup(style),
        style_hash=Markup(base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()),
        date=datetime.now(UTC).date().isoformat(),
    )
