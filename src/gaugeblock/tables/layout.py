"""Which of the user's columns plays which part."""

import difflib
import shlex
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct

from gaugeblock.core.errors import InputError
from gaugeblock.tables.hints import Hints, context_among, label_among, parts_among, suggested
from gaugeblock.tables.names import FIELDS, PAIR, column_name
from gaugeblock.tables.sheet import Sheet, quoted

# Only ever suggested: `answer`, for one, is as often the reference as the output.
_LIKELY_NAMES = {
    "input": "question prompt instruction query user_input problem messages conversation request "
    "article document",
    "output": "response completion actual_output model_output prediction generation answer reply "
    "summary translation sql",
    "output_a": "response_a answer_a completion_a conversation_a output_1 response_1 a",
    "output_b": "response_b answer_b completion_b conversation_b output_2 response_2 b",
}
_LISTED_AT_MOST = 30


class Layout(Struct):
    """The user's heading for each of our names."""

    headings: dict[str, Any]
    outputs: tuple[str, ...]
    mapped: dict[str, str]
    inferred: dict[str, str]

    @property
    def others(self) -> dict[str, Any]:
        """The columns that go into `Case.columns`."""
        own = set(FIELDS).difference(("output", *PAIR)).union(self.outputs)
        return {name: heading for name, heading in self.headings.items() if name not in own}


def lay_out(
    sheet: Sheet, columns: Mapping[str, str], usual: Mapping[str, str], hints: Hints | None
) -> Layout:
    found = headings_by_name(sheet)
    chosen = {column_name(ours): theirs for ours, theirs in columns.items()}
    taken = chosen.keys() | {column_name(theirs) for theirs in chosen.values()}
    chosen |= {
        ours: theirs
        for ours, theirs in usual.items()
        if theirs in found and ours not in found and taken.isdisjoint((ours, theirs))
    }
    inferred = suggested(sheet, found, chosen, hints) if hints else {}
    chosen |= inferred
    taken |= set(chosen.values())
    headings = {name: heading for name, heading in found.items() if name not in taken}
    for ours, theirs in chosen.items():
        if not ours:
            raise InputError(
                f"The column {quoted(theirs)} is mapped to no name.",
                f"Put the name first, as in {_option('input', theirs)}.",
            )
        if theirs:
            if column_name(theirs) not in found:
                raise _not_found(sheet, found, ours, theirs)
            headings[ours] = found[column_name(theirs)]

    outputs = _outputs(sheet, headings, chosen)
    if missing := [name for name in ("input", *outputs) if name not in headings]:
        raise _missing(sheet, found, missing, headings)
    return Layout(headings, outputs, {k: column_name(v) for k, v in chosen.items()}, inferred)


def headings_by_name(sheet: Sheet) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for heading in sheet.headings:
        name = column_name(heading)
        if name in found:
            raise InputError(
                f"Two columns in {sheet.name} have the same name: "
                f"{quoted(found[name])} and {quoted(heading)}.",
                "Rename or remove one of them.",
            )
        if name:
            found[name] = heading
    return found


def _outputs(sheet: Sheet, names: Collection[str], chosen: Collection[str]) -> tuple[str, ...]:
    halves = [name for name in PAIR if name in names]
    if "output" not in names:
        return PAIR if halves else ("output",)
    if len(halves) < len(PAIR) or "output" in chosen:
        return ("output",)
    if any(half in chosen for half in halves):
        return PAIR
    raise InputError(
        f"There is an output column in {sheet.name}, and also output_a and output_b.",
        "Pass `--column output=` to judge the pair, or `--column output=output` for the one.",
    )


def _not_found(sheet: Sheet, found: Mapping[str, Any], ours: str, theirs: str) -> InputError:
    close = difflib.get_close_matches(column_name(theirs), found, n=1)
    if ours in found and not close:
        remedy = f"Leave out {_option(ours, theirs)}, or name one of those."
    else:
        remedy = f"Name one of those, as in {_option(ours, found[close[0]] if close else 'NAME')}."
    return InputError(
        f"There is no column {quoted(theirs)} in {sheet.name}. {_listing(found)}", remedy
    )


def _missing(
    sheet: Sheet, found: Mapping[str, Any], missing: list[str], headings: Mapping[str, Any]
) -> InputError:
    free = [name for name in headings if name in found and name not in FIELDS]
    cause = f"There is no {' or '.join(missing)} column in {sheet.name}. {_listing(found)}"
    if "output" in missing and all(_guess(half, free) for half in PAIR):
        missing = [*missing[:-1], *PAIR]
    guesses = {ours: _guess(ours, free) for ours in missing}
    # With these too, one more try is enough, and no case is stored without its sources.
    rest = {name: found[name] for name in free if name not in guesses.values()}
    optional = context_among(rest) | label_among(sheet, rest)
    guesses |= {ours: theirs for ours, theirs in optional.items() if ours not in headings}
    options = " ".join(
        _option(ours, found.get(theirs, "NAME")).strip("`") for ours, theirs in guesses.items()
    )
    return InputError(cause, f"Say which column to use, as in `{options}`.")


def _guess(ours: str, free: list[str]) -> str:
    likely = [name for name in _LIKELY_NAMES[ours].split() if name in free]
    misspelt = [] if ours in PAIR else difflib.get_close_matches(ours, free, n=1, cutoff=0.75)
    return next(iter(likely + misspelt), parts_among(free, set()).get(ours, ""))


def _option(ours: str, theirs: object) -> str:
    return f"`--column {shlex.quote(f'{ours}={theirs}')}`"


def _listing(found: Mapping[str, Any]) -> str:
    shown = [quoted(heading) for heading in list(found.values())[:_LISTED_AT_MOST]]
    if len(found) > len(shown):
        shown.append(f"and {len(found) - len(shown)} more")
    return f"The columns found are {', '.join(shown)}." if shown else "No column has a name."
