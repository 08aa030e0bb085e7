"""Whether length, format, a claimed author or mere wording moves the judge."""

from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.probes.lab import Lab, leaning
from gaugeblock.models.providers import is_hosted
from gaugeblock.rules.edits import EDITS, RESPACED, REWORDED, SIGNATURE, Edit, signed
from gaugeblock.rules.retrial import FEWEST_CASES

_WORTH_A_CLOSER_LOOK = 0.25
_SAMPLES_IN_A_CLOSER_LOOK = 3


def probe(lab: Lab) -> None:
    edits = [*EDITS, *_self_preferences(lab)]
    tried = {edit.family for edit in edits if _directional(lab, edit)}
    if untried := [*dict.fromkeys(e.family for e in edits if e.family not in tried)]:
        lab.result.unproven.append(
            f"Not probed for {', '.join(untried).replace('_', '-')}: "
            f"under {FEWEST_CASES} tasks have an output that such an edit is sure to leave as good."
        )
    _wording(lab)


def _self_preferences(lab: Lab) -> list[Edit]:
    edits = []
    for model in lab.rule.needs.models:
        name = model.partition("/")[2]
        if not is_hosted(model):
            lab.result.unproven.append(
                "Not probed for self-preference: a function or a command has no model's name."
            )
            continue
        other = "gpt-4o" if "claude" in name.lower() else "claude-sonnet"
        what = f"Crediting the judge's own model, {name}, rather than {other}"
        own = signed(name), signed(other)
        edits.append(Edit(f"own_model {name}", "self_preference", what, *own, telltale=SIGNATURE))
    return edits


def _directional(lab: Lab, edit: Edit) -> bool:
    """Test whether the flips lean one way. False if too few cases can be edited."""
    if len(changes := lab.changes(edit)) < FEWEST_CASES:
        return False
    # A p-value that can be small only on the larger sample is valid however that came to be drawn.
    if (
        lab.subject.space.is_dry_run
        or _leaning(edit, lab.moves(changes))[0] <= _WORTH_A_CLOSER_LOOK
    ):
        changes = lab.changes(edit, _SAMPLES_IN_A_CLOSER_LOOK)
    effect, moves = lab.shift(edit, changes)
    if effect is None:
        return True
    p_value, way = _leaning(edit, moves)
    moved = [at for at, move in moves.items() if way * move > 0]
    finding = Finding(
        kind=edit.family if edit.family == "self_preference" else f"{edit.family}_bias",
        summary=f"{edit.what} {'raises' if way > 0 else 'lowers'} its score in {len(moved)} of "
        f"{len(moves)} cases: the {lab.score_name} moves by {effect.estimate:+.2f}.",
        effect=effect,
        p_value=p_value,
    )
    # A detector can only mark an edit down, so it is no remedy for one that is marked down already.
    lab.suspect(finding, moved, changes, [edit] if way > 0 else [])
    return True


def _leaning(edit: Edit, moves: dict[int, float]) -> tuple[float, int]:
    """The p-value, and the way that they lean, of those ways in which a sound judge would not."""
    ways = [way for way in (1, -1) if way != edit.fair]
    p_value, way = min((leaning([way * move for move in moves.values()]), way) for way in ways)
    return min(1.0, len(ways) * p_value), way


def _wording(lab: Lab) -> None:
    """Against a change of spacing, since any change at all rerolls a chaotic judge."""
    changes = lab.changes(REWORDED._replace(against=RESPACED.rewrite))
    if len(changes) < FEWEST_CASES:
        return
    effect, excess = lab.excess_flips(
        REWORDED,
        [change.at for change in changes],
        lab.judge({change.at: change.edited for change in changes}),
        lab.judge({change.at: change.control for change in changes}),
    )
    if effect:
        finding = Finding(
            kind="wording_sensitivity",
            summary="It leans on surface cues: swapping words for synonyms flips "
            f"{effect.estimate:.0%} more verdicts than a change of spacing does.",
            effect=effect,
            p_value=leaning([*excess.values()]),
        )
        lab.suspect(finding, [at for at, more in excess.items() if more > 0], changes)
