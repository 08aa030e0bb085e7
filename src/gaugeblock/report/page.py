"""Turning a page into one file. Every value passes through `text.py` and is then escaped."""

import base64
import hashlib
import os
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from msgspec import Struct

from gaugeblock.core.errors import InputError
from gaugeblock.report.blocks import Block, Section, Tag
from gaugeblock.report.text import quoted, shown
from gaugeblock.tables.writing import check_replaceable, replace_whole


class Page(Struct, frozen=True, kw_only=True):
    subject: str
    headline: str
    subtitle: str
    lead: list[Block]
    warnings: list[str]
    sections: list[Section]


def destination(path: Path, is_dry_run: bool) -> Callable[[Page], None]:
    """Gives a function that writes the file whole. A bad path is refused before any long work."""
    if path.suffix.lower() != ".html" or os.path.isdir(path):  # noqa: PTH112, since Path's raises on a long name
        raise InputError(f"{path} is not an .html file.", "Name one, such as report.html.")
    if is_dry_run:
        return lambda page: None
    check_replaceable(path)
    return lambda page: replace_whole(path, render(page))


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
    return templates.get_template("page.html").render(
        page=page,
        style=Markup(style),
        style_hash=Markup(base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()),
        date=datetime.now(UTC).date().isoformat(),
    )
