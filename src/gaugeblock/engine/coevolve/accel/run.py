"""A run of ACCEL or Robust PLR, beside a learner that spends as many steps on random levels."""

import dataclasses
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.asking import Cost
from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.errors import CriterionError, users_own
from gaugeblock.core.intervals import Interval
from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.coevolve.accel.config import LevelConfig
from gaugeblock.engine.coevolve.log import RunLog
from gaugeblock.engine.promotion.candidates import freeze
from gaugeblock.engine.promotion.challenge import already_decided, challenge
from gaugeblock.engine.promotion.contest import Finding, Test
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.outcomes import paired_runs
from gaugeblock.methods import accel as method
from gaugeblock.rules import Column, Criterion
from gaugeblock.search.development import Proposal
from gaugeblock.search.replay import Buffer
from gaugeblock.search.rl.episodes import MakeLearner
from gaugeblock.search.rl.levels import Levels
from gaugeblock.search.rl.pupil import Pupil
from gaugeblock.stats.changes import level
from gaugeblock.stats.clustered import Array

_SOLVED = Criterion(rule=Column("solved", "pass_fail"))
_SAVES, _TEST_EPISODES, _LEVEL = 20, 4, 0.05
_CAVEAT = (
    "One seed was trained, so the intervals cover the choice of levels and not luck in training. "
    "The gain is that of the whole curriculum, not of its last levels alone."
)


class Curriculum(Struct, Result, frozen=True, kw_only=True):
    summary: str
    decision: Decision
    before: Interval
    after: Interval
    """The share of held-out levels solved, after random levels and after the method's."""
    training_steps: int
    scoring_steps: int
    levels: int
    edits_admitted: int
    refused: dict[str, int]
    learner: str
    """The file of what the learner's `save` gave."""
    cost: Cost | None
    next: list[Step]


class _State(Struct):
    """With the learner's arrays, all that is needed to go on."""

    buffer: Buffer
    turns: int = 0
    edits: int = 0
    steps: tuple[int, int] = (0, 0)
    best: dict[str, float] = {}
    refused: dict[str, int] = {}


class _Trained(NamedTuple):
    state: _State
    solved: Array


def accel(space: Workspace, config: LevelConfig, base: Path) -> Curriculum:
    levels, random, learner, run = config.parts(space, base)
    log = RunLog(space, config.method, run)
    if finished := log.finished(Curriculum):
        return finished
    current = naming.current(space)
    if current and current.criterion.rule != _SOLVED.rule:
        raise CriterionError(
            f"The current criterion, {current.name}, is not a set of levels.",
            "Give this one its own --name or --project.",
        )
    start = current.criterion if current else _SOLVED
    file = space.folder / "runs" / run / "learner.npz"
    controls = dataclasses.replace(levels, generate=random, refused=Counter())
    with users_own("Training"):
        for one in levels.held_out:
            with closing(levels.environment(one)) as environment:
                environment.reset(seed=0)
        evolved = _train(space, config, levels, learner, file, start.tasks.inputs)
        control = _train(space, config, controls, learner, file.with_stem("control"), None)
    state, nothing = evolved.state, Sample(space, [])
    if not current:
        challenge(space, freeze(space, naming.Named("the generator", start), nothing, None))
    ranked = sorted(state.buffer.scores, key=lambda one: -state.buffer.scores[one])
    finalist = replace(start, tasks=replace(start.tasks, inputs=tuple(ranked)))
    roles = {"proposer": space.judges[0]} if config.method == "accel" and not config.edit else {}
    named, proposal = naming.Named(config.method, finalist), Proposal(finalist.rule, 1.0)
    contest = freeze(space, named, nothing, None, proposal, run, roles)
    test = Test(lambda _: _finding(control, evolved, run, named.name))
    decision = already_decided(space, contest) or challenge(space, contest, test)
    before, after = (level(arm.solved, (0, 1)).interval() for arm in (control, evolved))
    result = Curriculum(
        summary=f"The learner solves {after.estimate:.0%} of the held-out levels, against "
        f"{before.estimate:.0%} after as many steps on random levels.",
        decision=decision,
        before=before,
        after=after,
        training_steps=state.steps[0],
        scoring_steps=state.steps[1],
        levels=len(ranked),
        edits_admitted=state.edits,
        refused=dict(Counter(state.refused).most_common(3)),
        learner=str(file),
        cost=space.spent,
        next=decision.next,
    )
    log.record("result", result.summary, result)
    return result


def _train(
    space: Workspace,
    config: LevelConfig,
    levels: Levels,
    learner: MakeLearner,
    file: Path,
    inherited: tuple[str, ...] | None,
) -> _Trained:
    """`inherited` are offered to the buffer first. The control has no buffer to offer them to."""
    settings, seed = config.search, config.seed
    turn, step = (method.control, "Control") if inherited is None else (method.turn, "Evolving")
    chance = np.random.default_rng([seed, 0])
    pupil = Pupil(levels, learner, chance, settings.regret_of, config.horizon)
    state = _restored(file, pupil, levels) if file.exists() else _State(settings.empty())
    if inherited and not state.turns:
        played = pupil.score(list(levels.playable(map(msgspec.json.decode, inherited))), chance)
        state.buffer.offer((one.level, one.regret) for one in played)
    while (done := pupil.trained + pupil.scored) < config.steps:
        space.progress(f"{step}, steps", done, config.steps)
        state.turns += 1
        chance = np.random.default_rng([seed, 1, state.turns])
        state.edits += turn(pupil, levels, state.buffer, settings, chance)
        pupil.best = {one: pupil.best[one] for one in state.buffer.scores}
        if (pupil.trained + pupil.scored) * _SAVES // config.steps > done * _SAVES // config.steps:
            _save(file, state, pupil, levels)
    return _Trained(state, pupil.solve_rates(_TEST_EPISODES, np.random.default_rng([seed, 2])))


def _save(file: Path, state: _State, pupil: Pupil, levels: Levels) -> None:
    state.steps, state.best = (pupil.trained, pupil.scored), pupil.best
    state.refused = levels.refused
    arrays = {**pupil.learner.save(), "_run": np.frombuffer(msgspec.json.encode(state), np.uint8)}
    file.parent.mkdir(parents=True, exist_ok=True)
    np.savez(draft := file.with_stem("unfinished"), allow_pickle=False, **arrays)
    draft.replace(file)


def _restored(file: Path, pupil: Pupil, levels: Levels) -> _State:
    with np.load(file) as stored:
        arrays = dict(stored)
    state = msgspec.json.decode(arrays.pop("_run").tobytes(), type=_State)
    pupil.learner.load(arrays)
    (pupil.trained, pupil.scored), pupil.best = state.steps, state.best
    levels.refused = Counter(state.refused)
    return state


def _finding(control: _Trained, evolved: _Trained, run: str, name: str) -> Finding:
    old, new = control.solved.tolist(), evolved.solved.tolist()
    ruling = paired_runs(old, new, (0, 1), _LEVEL)
    gain = ruling.gain.interval()
    reasons = [
        f"On {plural(len(old), 'held-out level')}, {name} gains {gain:+.2f} over random levels.",
        ruling.reason,
    ]
    if not evolved.state.steps[0]:
        reasons.append("The steps ran out before any level was replayed, so nothing was learned.")
    more = Step("gaugeblock coevolve CONFIG.toml", "with more `steps` or more held-out levels")
    return Finding(
        ruling.decision,
        "outcome",
        reasons,
        gain,
        test={"run": run, "p_value": ruling.p_value, "incumbent": old, "challenger": new},
        caveats=(_CAVEAT,),
        next=() if ruling.decision == "promoted" else (more,),
    )
