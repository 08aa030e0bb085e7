"""A case as the page shows it."""

from msgspec.structs import asdict, replace

from gaugeblock.checks.sql.schema import read_schema
from gaugeblock.core.cases import Case
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import uniform
from gaugeblock.core.verdicts import mirrored
from gaugeblock.engine.labelling.approvals import Approval
from gaugeblock.engine.labelling.desk import Asked
from gaugeblock.store.draws import Answer
from gaugeblock.tables.cells import as_text
from gaugeblock.web.markup import formatted
from gaugeblock.web.messages import Card, Flipped, Text

_TURNED = " [Written with A and B the other way round.]"


def card(case: Case) -> Card:
    given = {
        "Input": case.input,
        "Context": case.context,
        "Database": case.database and _tables(case.database),
        "Reference": as_text(case.columns.get("reference")),
    }
    titles = ["Output A", "Output B"] if len(case.outputs) > 1 else ["Output"]
    return Card(
        [Text(title, text, formatted(text)) for title, text in given.items() if text],
        [Text(t, text, formatted(text)) for t, text in zip(titles, case.outputs, strict=True)],
    )


def _tables(path: str) -> str:
    try:
        tables = read_schema(path).columns
    except InputError:
        return "It cannot be read. If it has moved, add the cases again."
    return "\n".join(f"- **{table}**: {', '.join(sorted(its))}" for table, its in tables.items())


def approval(review: Approval) -> dict[str, object]:
    flips = [Flipped(card(flip.case), flip.old, flip.new, flip.label) for flip in review.flips]
    return asdict(review) | {"flips": flips}


def _is_turned(asked: Asked, name: str) -> bool:
    return len(asked.case.outputs) > 1 and uniform("side", asked.key, name) < 0.5


def card_for(asked: Asked, name: str) -> Card:
    case = asked.case
    return card(replace(case, outputs=case.outputs[::-1]) if _is_turned(asked, name) else case)


def turned(answer: Answer, asked: Asked, name: str) -> Answer:
    """From the order in which a person sees a pair to the stored order, or back."""
    if not _is_turned(asked, name):
        return answer
    verdict, note = answer.verdict, answer.note
    return answer._replace(
        verdict=verdict and mirrored(verdict),
        note=note.removesuffix(_TURNED) if note.endswith(_TURNED) else note and note + _TURNED,
    )
