"""From what labellers said about a case to its one label."""

from collections import Counter
from collections.abc import Mapping, Sequence

from gaugeblock.core.cases import Kind, Need, Verdict
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.draws import Answer, State
from gaugeblock.store.events import Answered
from gaugeblock.store.vault import DRAWN_FOR, Label


def standing(answers: Sequence[Answer]) -> list[Answer]:
    """Each labeller's last word, in the order in which they first spoke."""
    latest = {answer.labeller: answer for answer in answers}
    return [answer for answer in latest.values() if answer.state != "withdrawn"]


def label_of(answers: Sequence[Answer]) -> Verdict | None:
    """What was last settled, or else the commonest verdict, or else the first."""
    said = standing(answers)
    if settled := [answer for answer in answers if answer in said and answer.state == "settled"]:
        return settled[-1].verdict
    votes = Counter(answer.verdict for answer in said if answer.state == "given")
    return votes.most_common(1)[0][0] if votes else None


def is_disputed(answers: Sequence[Answer]) -> bool:
    said = standing(answers)
    verdicts = {answer.verdict for answer in said if answer.state == "given"}
    return len(verdicts) > 1 and all(answer.state != "settled" for answer in said)


def record(
    space: Workspace,
    kind: Kind,
    given: Sequence[Answer],
    asked: Mapping[str, Need],
    said: Mapping[str, Sequence[Answer]],
) -> None:
    """Call in a transaction, for cases that were asked for. `said` has the answers so far."""
    answers = {answer.key: list(said.get(answer.key, ())) for answer in given}
    stored, new, labels = space.vault.labels_of(answers), [], {}
    for answer in given:
        so_far, label = answers[answer.key], stored.get(answer.key, Label(None))
        if answer in standing(so_far):
            continue
        added = [answer]
        if label.verdict != label_of(so_far):
            # A file gave or replaced this label, and an answer does not overrule it unseen.
            state: State = "settled" if so_far else "given"
            added.insert(0, Answer(answer.key, "a file", state, label.verdict))
        so_far += added
        new += added
        if (verdict := label_of(so_far)) != label.verdict:
            drawn = DRAWN_FOR.get(asked[answer.key], "random")
            stored[answer.key] = labels[answer.key] = Label(verdict, drawn, label.layer)
    if new:
        space.draws.write_answers(new)
        space.vault.write({}, labels, {})
        space.ledger.append(Answered(given[0].labeller, kind, len({a.key for a in new})))
