"""A workbook for a person to fill in."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

import xlsxwriter  # type: ignore[import-untyped]

from gaugeblock.tables.marks import CUT, KEY
from gaugeblock.tables.writing import replace_whole

_LONGEST_CELL = 32_767
_WIDTHS = {"id": 12, "label": 14, "note": 36, "labeller": 14, "database": 20, KEY: 18}
_WIDTH_OF_ALL_TEXTS = 120


def write_form(
    path: Path, records: Sequence[Mapping[str, str]], choices: Sequence[str], is_strict: bool
) -> None:
    """`choices` make the drop-down in `label`. Unless it `is_strict`, others may be typed."""
    headings, content = list(records[0]), BytesIO()
    width = max(_WIDTH_OF_ALL_TEXTS // len(records[0].keys() - _WIDTHS.keys()), 40)
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Cases")
        cell = {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#D0D0D0"}
        plain = book.add_format(cell)
        blank = book.add_format(cell | {"bg_color": "#FFF8DC"})
        sheet.write_row(0, 0, headings, book.add_format({"bold": True, "bg_color": "#E4E8EE"}))
        for column, heading in enumerate(headings):
            sheet.set_column(column, column, _WIDTHS.get(heading, width))
            style = blank if heading in ("label", "note") else plain
            for row, record in enumerate(records, 1):
                if text := record[heading]:
                    # `write` would make a formula, a number or a link of it.
                    sheet.write_string(row, column, _fitted(text), style)
                else:
                    sheet.write_blank(row, column, None, style)
        label = headings.index("label")
        rule = {
            "validate": "list",
            "source": list(choices),
            "show_error": is_strict,
            "error_message": f"Choose {', '.join(choices)}, or leave it empty.",
        }
        sheet.data_validation(1, label, len(records), label, rule)
        sheet.freeze_panes(1, 0)
        sheet.set_selection(1, label, 1, label)
    replace_whole(path, content.getvalue())


def is_too_long(text: str) -> bool:
    """Excel counts an emoji as two characters."""
    return len(text.encode("utf-16-le")) > 2 * _LONGEST_CELL


def _fitted(text: str) -> str:
    if not is_too_long(text):
        return text
    kept = text.encode("utf-16-le")[: 2 * (_LONGEST_CELL - len(CUT))]
    return kept.decode("utf-16-le", "ignore") + CUT
