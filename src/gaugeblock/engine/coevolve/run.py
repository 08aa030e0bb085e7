"""One run of either method: its slots, its journal and its events in the ledger."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import asdict, replace

from gaugeblock.agents import Mutation, Snapshot
from gaugeblock.agents.parameters import VALUES_FILE
from gaugeblock.core.errors import CriterionError
from gaugeblock.core.hashing import digest
from gaugeblock.core.wording import plural
from gaugeblock.engine import intake, naming
from gaugeblock.engine.coevolve import separation
from gaugeblock.engine.coevolve.checkpoint import Checkpoints
from gaugeblock.engine.coevolve.config import Config
from gaugeblock.engine.coevolve.log import RunLog
from gaugeblock.engine.coevolve.parts import Agent, Parts
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import Problem, deal
from gaugeblock.engine.promotion.candidates import freeze
from gaugeblock.engine.promotion.challenge import challenge
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.models.local import SHELL_PREFIXES
from gaugeblock.models.local.fingerprint import fingerprint
from gaugeblock.store.journal import Journal
from gaugeblock.store.tiers import SEALING_STARTS

_OUTCOME_TRIES = 3


class Run(Parts):
    def __init__(self, space: Workspace, config: Config, base: Path) -> None:
        super().__init__(space, config, base)
        self.notes: list[str] = []
        """What the result must say is unproven."""
        separation.refuse_strangers(space, self.anchors)
        for table in filter(None, self.anchors.values()):
            self.notes += intake.add(space, [table], intake.Terms(columns=table.mapped)).warnings()
        separation.refuse_copies(self.root, separation.sealed_questions(space), "sealed anchor")
        # Again, since a scale of grades is taken from the anchors that stayed open.
        self.evaluators = {name: self.evaluator(name) for name in self.evaluators}
        first = {name: self._first_version(name) for name in self.evaluators}
        self.id = self._identify()
        self.folder = space.folder / "runs" / self.id
        keeps_train = config.method == "rqgm" and not isinstance(self.meta, Mutation)
        self._log = RunLog(space, config.method, self.id)
        first = next(iter(self._log.details("start").values()), first)
        self.slots = {
            name: Slot(space.named(name), slot, first[name], self.peers[name], keeps_train)
            for name, slot in config.evaluators.items()
        }
        exposures = [self.meta.exposure, *(agent.role.exposure for agent in self.agents.values())]
        self.exposure = next(filter(None, exposures), "")
        """Why the meta-agent or an agent could read sealed labels, if one could."""
        for caveat in self._caveats():
            self._warn(caveat)
        self.record("start", f"{config.method}, seed {config.seed}", first)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.journal = Journal(self.folder / "journal.sqlite")
        self.checkpoints = Checkpoints(self.slots, self.journal)

    def deal(self, agent: Agent, shares: Mapping[str, float]) -> dict[str, list[Problem]]:
        splits, notes = deal(agent.name, agent.problems, shares, self.space.vault)
        self.notes += notes
        asked = {n: separation.questions(p.task.input for p in some) for n, some in splits.items()}
        unseen = asked["test"] - asked["train"] - asked["validation"]
        separation.refuse_copies(self.root, unseen, "test task")
        return splits

    def try_outcome(self, agent: Agent, outputs: Iterable[tuple[Problem, str | None]]) -> None:
        """On training outputs. The report may be its first use, which is late to find it broken."""
        given = [(problem, output) for problem, output in outputs if output][:_OUTCOME_TRIES]
        judged = agent.outcome(given) if agent.outcome and given else []
        if judged and all(one.verdict == "fail" and one.note for one in judged):
            self._warn(
                f"The outcome check of {agent.name} may be broken: on each of the first "
                f"{plural(len(judged), 'output')} it gave no answer, and {judged[0].note}."
            )

    def unproven(self) -> Iterator[str]:
        yield from self.notes
        for name, slot in self.slots.items():
            if (current := slot.space.history.current) != slot.version:
                yield (
                    f"This repeats an earlier run, and {name} has since become {current}. "
                    "Change `seed` to start from that."
                )

    def _warn(self, caveat: str) -> None:
        self.space.progress(caveat)
        self.notes.append(caveat)

    def record(self, step: str, summary: str, detail: object) -> None:
        """Write a step to the ledger, unless it was written before a kill."""
        if not self._log.details(step):
            self._log.record(step, summary, detail)

    def export(self, name: str, snapshot: Snapshot) -> Path:
        """Write a workspace out as its agents found it. A folder that is there is left alone."""
        target, values = self.folder / name, snapshot.values
        if not target.exists():
            with TemporaryDirectory(dir=self.folder) as scratch:
                written = Path(scratch) / name
                Snapshot.of(snapshot.filled_files).write(written)
                if values:
                    (written / VALUES_FILE).write_bytes(msgspec.json.encode(values))
                written.rename(target)
        return target

    def _first_version(self, name: str) -> str:
        """The slot's current one. Where there is none, the workspace's evaluator is installed."""
        space = self.space.named(name)
        if not space.history.current:
            named = naming.Named("the starting workspace", self.criterion(name, self.root))
            sample = Sample(space, space.vault.open_cases(0))
            outcome = challenge(space, freeze(space, named, sample, None))
            if outcome.decision != "promoted":
                raise CriterionError(
                    f"The starting {name} was not installed. {outcome.reasons[0]}",
                    f"Correct it, or see `gaugeblock show {outcome.candidate} --name {name}`.",
                )
        return str(space.history.current)

    def _caveats(self) -> Iterator[str]:
        """What a user should hear before the budget is spent."""
        if self.exposure:
            yield f"{self.exposure} So neither the anchors nor the test tasks are kept from it."
        for name, slot in self.slots.items():
            if self.usable(name, slot.criterion) != self.criterion(name, self.root):
                yield f"{name} starts as the project's {slot.version}, not as the workspace has it."
            is_gated = self.config.search.replacement and slot.settings.gate == "sealed"
            if is_gated and not self.space.vault.gate_sets():
                yield (
                    f"No anchor is sealed, so the gate cannot replace {name}. "
                    f"Sealing starts at {SEALING_STARTS} labelled tasks."
                )

    def _identify(self) -> str:
        """By the contents of all that it depends on, so that no run resumes on another's steps."""
        vault, settings = self.space.vault, asdict(self.config)
        names = [self.meta.command, self.meta_model]
        names += [name for a in self.agents.values() for name in (a.role.command, a.model)]
        commands = [name for name in names if name.startswith(SHELL_PREFIXES)]
        settings["workspace"] = self.root.hash, self.programs, *commands
        settings["roles"] = [
            (name, replace(a.settings, tasks=a.problems, outcome=a.outcome and a.outcome.identity))
            for name, a in self.agents.items()
        ]
        settings["evaluators"] = [
            (name, replace(slot, criterion=ruler, anchors=None, peers=self.peers[name]))
            for name, slot in self.config.evaluators.items()
            for ruler in [self.criterion(name, self.root).hash]
        ]
        described = msgspec.to_builtins(
            settings, enc_hook=lambda value: fingerprint(value) if callable(value) else str(value)
        )
        return digest(described, vault.open_cases(0), vault.tiers(), self.space.judges)[:8]
