"""A run of Eureka: search for a reward, then confirm it on seeds that the search never met."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.intervals import Interval
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.coevolve.eureka.config import RewardConfig, trainer_for
from gaugeblock.engine.coevolve.eureka.courses import shared
from gaugeblock.engine.coevolve.eureka.results import Refusal, Rewarded, Work
from gaugeblock.engine.coevolve.log import RunLog
from gaugeblock.engine.promotion.candidates import freeze
from gaugeblock.engine.promotion.challenge import challenge
from gaugeblock.engine.promotion.contest import Contest, Finding, Test
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.outcomes import paired_runs, try_level
from gaugeblock.methods import eureka as method
from gaugeblock.rules import Criterion
from gaugeblock.rules.reward import OWN, Reward
from gaugeblock.search.development import Proposal
from gaugeblock.search.rewards.grammar import Grammar
from gaugeblock.search.rewards.league import Entry, League
from gaugeblock.search.rewards.training import Footage
from gaugeblock.search.rewards.writer import Writer
from gaugeblock.stats.changes import level
from gaugeblock.store.journal import Journal
from gaugeblock.tables.writing import replace_whole


class Opening(Struct, frozen=True):
    """Recorded before a fresh seed is trained on."""

    finalist: str
    incumbent: str
    number: int
    """Among the project's openings. It deals the seeds, so none is ever dealt twice."""
    level: float


class Confirmed(NamedTuple):
    finding: Finding
    entries: list[Entry]
    scores: list[Interval]


def eureka(space: Workspace, config: RewardConfig, base: Path) -> Rewarded:
    if space.judges and config.search.rounds and not config.task.strip():
        raise InputError("A model needs the task in words.", 'Add task = "..." to the config.')
    programs = config.programs(base)
    with trainer_for(config, base) as (trainer, terms):
        # Trainings are shared by all runs on these terms, so more rounds repeat none.
        folder = space.folder / "runs" / terms[:8]
        folder.mkdir(parents=True, exist_ok=True)
        with closing(Journal(folder / "journal.sqlite")) as journal:
            name = digest(terms, programs, config.task, config.seed, config.search, space.judges)
            ahead = shared(config, base, trainer, space.workers.spread)
            league = League(trainer, journal.once, space.progress, ahead, journal.count)
            log = RunLog(space, config.method, name[:8])
            return _Run(space, config, log, terms, folder, journal, league).result(programs)


@dataclass
class _Run:
    space: Workspace
    config: RewardConfig
    log: RunLog
    terms: str
    folder: Path
    journal: Journal
    league: League

    def result(self, programs: list[str]) -> Rewarded:
        space, config, league = self.space, self.config, self.league
        if finished := self.log.finished(Rewarded):
            return finished
        decided = self._decided()
        version = decided[0] if decided else space.history.current
        start = [self._source(version) if version else OWN, *programs]
        # Before anything is recorded or paid for, since a mistake in the config shows here.
        self._check(*league.table(start[:1], method.seeds(1, "search", config.seed), "Starting"))
        name, incumbent = naming.resolve(space, version or self._first_version())
        found = method.search(
            league, self._proposer(), start, config.search, config.seed, space.progress
        )
        self._check(found.entries[0])
        searched, rule = league.steps, Reward(config.name, found.winner)
        # Fresh seeds decide, so the odds on the search's own are left at evens.
        proposal = Proposal(rule, 1.0, found.history)
        roles = {"proposer": space.judges[0]} if space.judges else {}
        finalist = naming.Named("eureka", incumbent.with_rule(rule))
        contest = freeze(space, finalist, Sample(space, []), None, proposal, self.log.run, roles)
        met: list[Confirmed] = []

        def test(contest: Contest) -> Finding:
            met.append(self._confirm(contest, name, [start[0], found.winner]))
            return met[0].finding

        if decided:
            test(contest)
        decision = decided[1] if decided else challenge(space, contest, Test(test))
        latest = {e.source: e for e in (*found.entries, *(met[0].entries if met else ()))}
        old, *entries = latest.values()
        before, after = met[0].scores if met and met[0].scores else (None, None)
        now = found.winner if decision.decision == "promoted" else start[0]
        hacked = [self._refusal(e, str(e.hack), "hacked") for e in entries if e.hack]
        result = Rewarded(
            summary=_summary(decision, before, after, len(hacked)),
            decision=decision,
            before=before,
            after=after,
            file=self._written(now, str(decision.version)),
            notes=[f"{name}, the incumbent, is hacked. {old.hack}"] if old.hack else [],
            hacked=hacked,
            crashed=[self._refusal(e, e.crash, "crashed") for e in entries if e.crash],
            work=Work(len(entries), config.steps, searched, league.steps - searched),
            cost=space.spent,
            next=decision.next if met else [_SEARCH_MORE],
        )
        self.log.record("result", result.summary, result)
        return result

    def _proposer(self) -> method.Propose:
        space, config, trainer = self.space, self.config, self.league.trainer
        if space.judges:
            specimen = trainer.environments[0]
            return Writer(space.judges[0], space.ask, config.task, specimen, config.seed)
        probe = self.journal.once("probe", Footage, lambda: trainer.probe(0))
        return Grammar(self.league, probe, config.seed)

    def _first_version(self) -> str:
        space, own = self.space, Criterion(rule=Reward(self.config.name, OWN))
        named = naming.Named("the environment", own)
        return str(challenge(space, freeze(space, named, Sample(space, []), None)).version)

    def _source(self, version: str) -> str:
        rule = naming.resolve(self.space, version).criterion.rule
        if not (isinstance(rule, Reward) and rule.environment == self.config.name):
            raise CriterionError(
                f"The current criterion, {version}, is not a reward for {self.config.name}.",
                "Give this one its own --name or --project.",
            )
        return rule.source

    def _check(self, incumbent: Entry) -> None:
        if incumbent.crash:
            raise CriterionError(
                f"The current reward cannot be trained on: {incumbent.crash}.",
                "Correct the environment, or roll back to a reward that works.",
            )

    def _confirm(self, contest: Contest, incumbent: str, sources: list[str]) -> Confirmed:
        config, bounds = self.config, self.config.fitness_range
        seq, opening = self._open(contest.frozen.candidate, incumbent)
        seeds = method.seeds(config.search.fresh_seeds, "confirm", config.seed, opening.number)
        entries = old, new = self.league.table(sources, seeds, "Confirming, trainings")
        self._check(old)
        if not new.is_sound:
            why = f"It is hacked: {new.hack}" if new.hack else f"It crashed: {new.crash}"
            refused = Finding("kept", "outcome", [why], opening=seq, next=(_SEARCH_MORE,))
            return Confirmed(refused, entries, [])
        fitness = [[training.fitness for training in entry.trainings] for entry in entries]
        ruling = paired_runs(fitness[0], fitness[1], bounds, opening.level)
        scores, gain = (
            [level(np.array(f), bounds).interval() for f in fitness],
            ruling.gain.interval(),
        )
        reasons = [
            f"On {len(seeds)} fresh seeds of {config.steps:,} steps, fitness is {scores[1]:.2f}.",
            f"Under {incumbent} it is {scores[0]:.2f}, a gain of {gain:+.2f}.",
            ruling.reason,
        ]
        test = {"level": opening.level, "p_value": ruling.p_value, "terms": self.terms}
        finding = Finding(
            ruling.decision,
            "outcome",
            reasons,
            gain,
            opening=seq,
            test=test | {"incumbent": fitness[0], "challenger": fitness[1]},
            caveats=(_CAVEAT,) if ruling.decision == "promoted" else (),
            next=(_NEXT.get(ruling.decision, _SEARCH_MORE),),
        )
        return Confirmed(finding, entries, scores)

    def _open(self, finalist: str, incumbent: str) -> tuple[int, Opening]:
        """One that was cut short is already paid for."""
        for seq, opening in self._openings().items():
            if (opening.finalist, opening.incumbent) == (finalist, incumbent):
                return seq, opening
        earlier = self._openings(of_every_run=True).values()
        spent = try_level(sum(opening.incumbent == incumbent for opening in earlier))
        summary = f"{finalist} meets {incumbent} on fresh seeds, at level {spent:.2g}"
        self.log.record("opening", summary, Opening(finalist, incumbent, len(earlier), spent))
        return self._open(finalist, incumbent)

    def _decided(self) -> tuple[str, Decision] | None:
        """The incumbent that it met and the outcome, if the run was stopped just after that."""
        openings = self._openings()
        for _, _, event in self.space.history.decisions:
            if event.opening in openings:
                return openings[event.opening].incumbent, event.outcome
        return None

    def _openings(self, of_every_run: bool = False) -> dict[int, Opening]:
        found = self.log.details("opening", of_every_run)
        return {seq: msgspec.convert(detail, Opening) for seq, detail in found.items()}

    def _refusal(self, entry: Entry, why: str, fate: str) -> Refusal:
        return Refusal(self._written(entry.source, f"{fate}_{digest(entry.source)[:6]}"), why)

    def _written(self, source: str, name: str) -> str:
        replace_whole(path := self.folder / f"reward_{name}.py", source)
        return str(path)


_CAVEAT = "It is shown to help this learner at this many steps, and only as far as fitness can see."
_SEARCH_MORE = Step(
    "gaugeblock coevolve CONFIG.toml", "with more `rounds` or `steps`, or a --model"
)
_NEXT = {
    "promoted": Step("gaugeblock show", "read the reward and its record"),
    "undecided": Step("gaugeblock coevolve CONFIG.toml", "with more `fresh_seeds`"),
}


def _summary(
    decision: Decision, before: Interval | None, after: Interval | None, hacked: int
) -> str:
    refused = f" Refused as hacked: {plural(hacked, 'reward')}." if hacked else ""
    if not (before and after and decision.decision == "promoted"):
        return decision.summary + refused
    return (
        f"Promoted {decision.version}: at equal training steps, its policies reach a fitness of "
        f"{after.estimate:.2f}, against {before.estimate:.2f}.{refused}"
    )
