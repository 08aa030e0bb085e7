"""Recording the answers that came back in a file."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count

from gaugeblock.core.decisions import Step
from gaugeblock.core.wording import plural
from gaugeblock.engine.labelling import answers
from gaugeblock.engine.workspace import Workspace
from gaugeblock.models.local import how_to_name
from gaugeblock.store.draws import Answer, State
from gaugeblock.store.events import Drew, TrialOpened
from gaugeblock.tables import Table
from gaugeblock.tables.marks import Reply


def as_answer(reply: Reply, labeller: str) -> Answer:
    """A note beside no label is kept as a withdrawn answer, which leaves its case unanswered."""
    is_blank = reply.verdict is None
    state: State = "unsure" if reply.is_unsure else "withdrawn" if is_blank else "given"
    return Answer(reply.key, labeller, state, reply.verdict, reply.note)


def is_in(answer: Answer, said: Sequence[Answer]) -> bool:
    """Whether it adds nothing to what was said."""
    if answer.state == "withdrawn":
        return not answer.note or any(old.note == answer.note for old in said)
    return any(
        old.state != "withdrawn" and old.verdict == answer.verdict and answer.note in ("", old.note)
        for old in said
    )


def take(space: Workspace, table: Table, by: str, overrules: bool) -> list[Answer]:
    """Call in a transaction. Returns the answers that were new."""
    said, labelled = space.draws.answers(), space.vault.all_labels(space.ledger.next_seq)
    unnamed = space.user if table.path == "FILE" else table.name
    new: dict[str, list[Answer]] = {}
    spoken: set[tuple[str, str]] = set()
    for reply in table.replies:
        so_far, name = said.setdefault(reply.key, []), reply.labeller or by.strip()
        answer = as_answer(reply, name or unnamed)
        if not name or (reply.key, name) in spoken or answer.state == "withdrawn":
            answer = _in_a_free_voice(answer, so_far)
        spoken.add((reply.key, answer.labeller))
        own = [old for old in so_far if old.labeller == answer.labeller]
        stored = labelled.get(reply.key)
        differs = stored and stored.verdict not in (None, answer.verdict)
        if overrules and answer.state == "given" and (differs or answers.is_disputed(so_far)):
            answer = answer._replace(state="settled")
        elif is_in(answer, own if own and own[-1].state == "settled" else own[-1:]):
            continue
        so_far.append(answer)
        new.setdefault(answer.labeller, []).append(answer)
    kind, asked = table.kind or space.history.kind or "pass_fail", space.draws.asked()
    for its in new.values():
        answers.record(space, kind, its, asked, space.draws.answers())
    return list(chain.from_iterable(new.values()))


def _in_a_free_voice(answer: Answer, so_far: Sequence[Answer]) -> Answer:
    """It may be a correction or a second person's, so it displaces nothing."""
    against = {
        old.labeller
        for old in answers.standing(so_far)
        if answer.state == "withdrawn" or old.verdict not in (None, answer.verdict)
    }
    names = chain([answer.labeller], (f"{answer.labeller} ({number})" for number in count(2)))
    return answer._replace(labeller=next(name for name in names if name not in against))


def remarks(space: Workspace, replies: Sequence[Reply]) -> Iterator[str]:
    said = space.draws.answers()
    its = [said.get(key, []) for key in {reply.key for reply in replies}]
    if disputed := sum(map(answers.is_disputed, its)):
        yield (
            f"Labellers disagree on {plural(disputed, 'case')}, and every answer is kept. Settle "
            "that with `gaugeblock label`, or add the file that is right again with --replace."
        )
    if blank := sum(not answers.standing(one) for one in its):
        yield f"No label yet for {plural(blank, 'case')}, which the next export gives first."


def next_steps(space: Workspace, keys: Collection[str]) -> list[Step]:
    """What the labels were asked for."""
    # It brings the numeric libraries, which reading a project must not load.
    from gaugeblock.engine.labelling.report import USES

    needs = dict.fromkeys(need for key, need in space.draws.asked().items() if key in keys)
    return [*_challenges(space, keys), *(USES[need][1] for need in needs if need != "gate")]


def _challenges(space: Workspace, keys: Collection[str]) -> Iterator[Step]:
    tasks = {row.task for row in space.vault.rows(keys).values()}
    draws = {seq for seq, task in space.draws.tasks_by_event() if task in tasks}
    trials = {event.trial for seq, _, event in space.ledger.of(Drew) if seq in draws}
    asked = [trial for seq, _, trial in space.ledger.of(TrialOpened) if seq in trials]
    for name, finalist in dict.fromkeys((trial.name, trial.finalist) for trial in reversed(asked)):
        own = space.named(name)
        for candidate, decided in own.history.waiting.items():
            if decided.finalist == finalist:
                words = ["gaugeblock", "challenge", candidate]
                words += ["--name", name] if name != space.history.name else []
                words += ["--margin", str(decided.margin)] if decided.margin else []
                words += [word for model in _judges(own, candidate) for word in ("--model", model)]
                yield Step(shlex.join(words), "continue its test with these labels")


def _judges(space: Workspace, candidate: str) -> list[str]:
    """The models that both sides judge with, where their names can be given back."""
    sides = filter(None, map(space.history.frozen, [candidate, space.history.current or ""]))
    models = (m for side in sides for role, m in side.roles.items() if role.startswith("judge"))
    return [model for model in dict.fromkeys(models) if not how_to_name(model)]
