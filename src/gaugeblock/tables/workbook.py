"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Set
from io import BytesIO
from pathlib import Path
from typing import TypeAlias

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gaugeblock.core.errors import InputError
from gaugeblock.tables.extent import check_extent
from gaugeblock.tables.grid import Line, filled_lines, find_header, from_grid
from gaugeblock.tables.sheet import Sheet, quoted

Span: TypeAlias = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(name: str, data: bytes, expected: Set[str]) -> Sheet:
    """The one visible sheet that holds cases. Sheets of notes are passed over."""
    if zipfile.is_zipfile(BytesIO(data)):
        check_extent(name, zipfile.ZipFile(BytesIO(data)))
    workbook = CalamineWorkbook.from_filelike(BytesIO(data))
    grids = {
        tab.name: _lines(*_open_sheet(workbook, tab.name))
        for tab in workbook.sheets_metadata
        if tab.typ == SheetTypeEnum.WorkSheet and tab.visible == SheetVisibleEnum.Visible
    }
    headers = {tab: find_header(lines, expected) for tab, lines in grids.items()}
    fitting = [tab for tab, header in headers.items() if header.is_certain]
    if len(fitting) > 1:
        raise InputError(
            f"{name} has several sheets of cases: {', '.join(map(quoted, fitting))}.",
            "Save each sheet as a file of its own, or hide all but one.",
        )
    tab = max(grids, key=lambda tab: (headers[tab].known, len(grids[tab])))
    return from_grid(
        name, grids[tab], expected, lambda _, number: f"row {number} of the sheet {quoted(tab)}"
    )


def has_several_sheets(path: Path) -> bool:
    return zipfile.is_zipfile(path) and len(CalamineWorkbook.from_path(path).sheet_names) > 1


def _open_sheet(workbook: CalamineWorkbook, tab: str) -> tuple[CalamineSheet, list[Span]]:
    try:
        sheet = workbook.get_sheet_by_name(tab, load_merged_cells=True)
    except MergedCellsNotSupported:  # As in OpenDocument.
        return workbook.get_sheet_by_name(tab, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _lines(sheet: CalamineSheet, merges: list[Span]) -> list[Line]:
    # An error such as #REF! must not pass for an empty cell.
    rows = [
        [cell.value if isinstance(cell, CellError) else cell for cell in cells]
        for cells in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A cell merged downwards, such as one input beside its outputs, belongs to each of its rows.
    for (top, left), (bottom, _) in merges:
        for cells in rows[top + 1 : bottom + 1]:
            cells[left : left + 1] = rows[top][left : left + 1]
    return list(filled_lines(enumerate(rows, 1)))
