"""A role's tasks, and the splits that keep training, selection and the report apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from gaugeblock.agents import Task
from gaugeblock.core.cases import Case, Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.wording import plural
from gaugeblock.store.identity import likeness
from gaugeblock.store.vault import Vault
from gaugeblock.tables import Source, column_name
from gaugeblock.tables.sheet import quoted
from gaugeblock.tables.sources import open_source

SHARES = {"train": 0.15, "validation": 0.5, "test": 0.35}
_SHOWN = ("input", "context", "database")


class Problem(NamedTuple):
    task: Task
    """What an agent is shown."""
    row: dict[str, Any]
    """Every column, for the outcome check."""

    @property
    def id(self) -> str:
        return self.task.id

    def case(self, output: str) -> Case:
        """As an evaluator meets it. Its policy decides which of the columns it sees."""
        columns = {name: cell for name, cell in self.row.items() if name not in _SHOWN}
        return replace(self.task, columns=columns).case(output)


def read_problems(source: Source, use: Sequence[str]) -> list[Problem]:
    """`use` names the columns that the agent is shown."""
    sheet, folder = open_source(source, {*_SHOWN, "id", "task", "split"})
    names = {heading: column_name(str(heading)) for heading in sheet.headings}
    use = list(map(column_name, use))
    if missing := [name for name in ("input", *use) if name not in names.values()]:
        raise InputError(
            f"The tasks in {sheet.name} have no column {missing[0]}.",
            f"They have: {', '.join(list(names.values())[:10]) or 'nothing'}. Rename one.",
        )
    problems: dict[str, Problem] = {}
    for at, record in enumerate(sheet.records):
        row: dict[str, Any] = {
            names[heading]: cell
            for heading, cell in record.items()
            if cell is not None and str(cell)
        }
        if "input" not in row:
            raise sheet.error(at, "has no input", "Fill it in, or delete the row.")
        if row.get("split", "train") not in SHARES:
            problem = f"has the split {quoted(row['split'])}"
            raise sheet.error(at, problem, "Use train, validation or test, or leave it empty.")
        if "database" in row:
            row["database"] = str((folder / row["database"]).resolve())
        given, context, database = (str(row.get(name, "")) for name in _SHOWN)
        columns = {name: row[name] for name in use if name in row}
        name = str(row.get("task", row.get("id", digest(given, context, columns)[:12])))
        task = Task(given, context, database, columns, name)
        first = problems.setdefault(name, Problem(task, row))
        if (first.task, first.row.get("split")) != (task, row.get("split")):
            raise sheet.error(
                at,
                f"is named {name}, like an earlier row with another input or split",
                "Give each task a `task` or `id` of its own.",
            )
    return list(problems.values())


def deal(
    role: str, problems: Sequence[Problem], shares: Mapping[str, float], vault: Vault
) -> tuple[dict[str, list[Problem]], list[str]]:
    """The tasks of each split, and what spoils their separation. No seed changes a task's split.

    The search sees no task that has a sealed anchor, and is not tested on one that has an open one.
    """
    tiers, listed = vault.tiers(), len(problems)
    problems = _distinct(problems)
    anchored = {question: tiers[task] for task, question in vault.questions() if task in tiers}
    likenesses = {one.id: likeness(Row(one.task.case(""), one.id)) for one in problems}
    # An input that several tasks share, such as a standing instruction, identifies none of them.
    sharing = Counter(like.question for like in set(likenesses.values()))
    splits: dict[str, list[Problem]] = {name: [] for name in shares}
    placed: dict[str, str] = {}
    seen = unsealed = 0
    for dealt, one in enumerate(sorted(problems, key=lambda one: digest(one.id)), 1):
        question, _ = likenesses[one.id]
        tier = anchored.get(question) if sharing[question] == 1 else None
        fitting = [name for name in shares if not tier or (name == "test") == (tier != "dev")]
        due = max(fitting, key=lambda name: shares[name] * dealt - len(splits[name]))
        twins = digest(likenesses[one.id], one.task.database, one.task.columns)
        name = placed.setdefault(twins, str(one.row.get("split", due)))
        splits[name].append(one)
        seen += name not in fitting and name == "test"
        unsealed += name not in fitting and name != "test"
    if not splits["validation"]:
        raise InputError(
            f"None of the {plural(len(problems), 'task')} of {role} is left for validation.",
            "Add tasks that have no sealed anchor, or fill in their `split`.",
        )
    repeats = listed - len(problems)
    spoilt = {
        f"{role} is tested on {plural(seen, 'task')} whose anchors the search could read.": seen,
        f"The search ran {role} on {plural(unsealed, 'task')} whose anchors are sealed, "
        "so the gate's evidence is weaker than it says.": unsealed,
        f"The run left out {plural(repeats, 'task')} of {role}, each the same as another but "
        "for its id.": repeats,
    }
    return splits, [note for note, count in spoilt.items() if count]


def _distinct(problems: Sequence[Problem]) -> list[Problem]:
    """A row that is repeated would count one output as several successes."""
    firsts: dict[str, Problem] = {}
    for one in problems:
        firsts.setdefault(repr({**one.row, "id": None}), one)
    return list(firsts.values())
