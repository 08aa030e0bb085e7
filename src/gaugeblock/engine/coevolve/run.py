"""One run: all that its config names, read and checked, and the parts that both methods share."""

import runpy
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from gaugeblock import agents, tables
from gaugeblock.agents import Snapshot
from gaugeblock.checks.custom import settings_for
from gaugeblock.core.cases import Row
from gaugeblock.core.errors import CriterionError, InputError, ModelError
from gaugeblock.core.hashing import digest
from gaugeblock.engine import intake, naming
from gaugeblock.engine.candidates import freeze
from gaugeblock.engine.challenge import challenge
from gaugeblock.engine.coevolve.checkpoint import Checkpoints
from gaugeblock.engine.coevolve.config import Config, Role, located, private_files
from gaugeblock.engine.coevolve.outcome import Outcome
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import Problem, deal, read_problems
from gaugeblock.engine.prompts import fitted
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import WITHOUT_MODELS
from gaugeblock.models.local import SHELL_PREFIXES
from gaugeblock.models.local.fingerprint import fingerprint
from gaugeblock.rules import Criterion, Standard
from gaugeblock.store.events import Coevolved
from gaugeblock.store.journal import Journal


class Agent(NamedTuple):
    """A task agent, with what grades it."""

    name: str
    settings: Role
    role: agents.Role
    model: str
    problems: list[Problem]
    outcome: Outcome | None

    @property
    def slot_measure(self) -> str:
        return f"{self.name}: by {self.settings.graded_by}"


class Run:
    def __init__(self, space: Workspace, config: Config, base: Path, project: Path) -> None:
        """`base` is the config's folder. Nothing is stored until everything has been read."""
        self.space, self.config, self._base = space, config, base
        self.notes: list[str] = []
        """What the result must say is unproven."""
        anchors, peers = self._read_anchors(), self._read_peers()
        self.root, references = self._read_workspace()
        self.evaluators = {n: self._evaluator(n, references[n], anchors[n]) for n in references}
        """Each reads its slot's criterion out of a snapshot."""
        self.agents = {name: self._agent(name, role) for name, role in config.roles.items()}
        self.meta, self.meta_model = self._meta_agent()
        for name, table in anchors.items():
            if table:
                terms = intake.Terms(columns=table.mapped)
                self.notes += intake.add(space, [table], terms).warnings()
            self._install(name)
        self.id = self._identify(peers)
        self.folder = project / "runs" / self.id
        first = {name: space.history.currents[name] for name in self.evaluators}
        started = self.record("start", f"{config.method}, seed {config.seed}", first)
        keeps_train = config.method == "rqgm" and not isinstance(self.meta, agents.Mutation)
        self.slots = {
            name: Slot(
                space.named(name), config.evaluators[name], version, peers[name], keeps_train
            )
            for name, version in started.items()
        }
        self.notes += [
            f"{name} began as {slot.version}, the project's current one, not as the workspace's."
            for name, slot in self.slots.items()
            if slot.criterion != self.evaluators[name](self.root)
        ]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.journal = Journal(self.folder / "journal.sqlite")
        self.checkpoints = Checkpoints(self.slots, self.journal)

    def deal(self, agent: Agent, shares: Mapping[str, float]) -> dict[str, list[Problem]]:
        splits, notes = deal(agent.name, agent.problems, shares, self.space.vault)
        self.notes += notes
        return splits

    def recorded(self, step: str) -> Any:
        """The detail of one of this run's events, if the ledger has it."""
        ledger = self.space.ledger
        found = (seq for seq, _, e in ledger.of(Coevolved) if (e.run, e.step) == (self.id, step))
        return next(map(ledger.detail, found), None)

    def record(self, step: str, summary: str, detail: object) -> Any:
        """Write a step to the ledger, unless it was written before a kill. Gives what it holds."""
        if (earlier := self.recorded(step)) is not None:
            return earlier
        event = Coevolved(self.space.user, self.config.method, self.id, step, summary)
        self.space.record(event, detail)
        return detail

    def export(self, name: str, snapshot: Snapshot) -> Path:
        """Write a workspace out as its agents found it. A folder that is there is left alone."""
        target, values = self.folder / name, snapshot.values
        if not target.exists():
            with TemporaryDirectory(dir=self.folder) as scratch:
                written = Path(scratch) / name
                Snapshot.of(snapshot.filled_files).write(written)
                if values:
                    (written / ".parameters.json").write_bytes(msgspec.json.encode(values))
                written.rename(target)
        return target

    def model(self, given: Any) -> str:
        """A config may name a command or a function, but a hosted model takes --model as well."""
        judges = self.space.judges
        if given is None or given is True:
            return next(iter(judges), "")
        if isinstance(given, str) and not given.startswith(SHELL_PREFIXES) and given not in judges:
            raise ModelError(
                f"The config asks for {given}, and no model is called unless it is named.",
                f"Pass --model {given}.",
            )
        return self.space.models.allow(given)

    def _read_workspace(self) -> tuple[Snapshot, dict[str, str]]:
        """The root, and where each evaluator lies in it. One given as a value becomes a file."""
        config, given = self.config, located(self.config.workspace, self._base)
        if isinstance(given, Path):
            for path in private_files(config, self._base):
                if path.is_relative_to(given.resolve()):
                    raise InputError(
                        f"{path.name} lies in the workspace, which the meta-agent reads and edits.",
                        f"Move it out of {given}.",
                    )
            given = Snapshot.read(given).files
        files, references = dict(given or {}), {}
        for name, slot in config.evaluators.items():
            criterion, reference = slot.criterion, str(slot.criterion)
            if criterion in (None, "current"):
                criterion = naming.resolve(self.space.named(name), self._first(name)).criterion
            if isinstance(criterion, Criterion):
                files[reference := f"{name}.toml"] = criterion.to_toml()
            elif callable(criterion):
                [program] = settings_for(criterion)
                files[f"{name}.py"], reference = program["source"], f"{name}.py:{program['name']}"
            references[name] = reference
        return Snapshot.of(files, config.parameters), references

    def _first(self, name: str) -> str:
        """The slot's first version, which no run changes, so that a killed one is known again."""
        return next(iter(self.space.named(name).history.own_versions), "current")

    def _read_anchors(self) -> dict[str, tables.Table | None]:
        history, read = self.space.history, {}
        for name, slot in self.config.evaluators.items():
            source = located(slot.anchors, self._base)
            table = None
            if source is not None:
                table = tables.read_table(
                    source, columns=slot.columns, usual=history.mappings, kind=history.kind
                )
            if table and (kind := self._task_type(name)):
                for at, row in enumerate(table.rows):
                    case = replace(row.case, columns=row.case.columns | {"task_type": kind})
                    table.rows[at] = replace(row, case=case)
            read[name] = table
        return read

    def _task_type(self, name: str) -> str | None:
        """A project has one vault, so slots with different anchors are kept apart by scope."""
        sources = {n: slot.anchors for n, slot in self.config.evaluators.items()}
        own = sources[name]
        alike = [n for n, s in sources.items() if s is own or (isinstance(s, str) and s == own)]
        return alike[0] if len(alike) < len(sources) else None

    def _read_peers(self) -> dict[str, list[Row]]:
        return {
            name: []
            if slot.peers is None
            else tables.read_table(located(slot.peers, self._base), columns={"label": ""}).rows
            for name, slot in self.config.evaluators.items()
        }

    def _evaluator(self, name: str, path: str, anchors: tables.Table | None) -> agents.Evaluator:
        space, slot = self.space.named(name), self.config.evaluators[name]
        cases = naming.setting(space, anchors)
        if cases.kind not in ("pass_fail", "graded"):
            raise InputError(
                f"{name} has no anchors that pass, fail or grade a single output.",
                "Set `anchors` to a file with input, output and label.",
            )
        if not space.judges and (asking := [m for m in slot.methods if m not in WITHOUT_MODELS]):
            raise InputError(f"The method {asking[0]} needs a model.", "Pass --model.")
        fit = partial(fitted, setting=cases, name=path)
        read = agents.Evaluator(path, cases.kind, cases.grades, tuple(space.judges), fit=fit)
        standard: Standard = (
            naming.incumbent(space) or naming.Named("", read(self.root))
        ).criterion
        if kind := self._task_type(name):
            standard = replace(standard, scope=replace(standard.scope, task_type=(kind,)))
        read = replace(read, standard=Standard(**standard.parts()))
        naming.check_kind(naming.Named(path, read(self.root)), cases.kind)
        return read

    def _install(self, name: str) -> None:
        space = self.space.named(name)
        if not space.history.current:
            named = naming.Named("the starting workspace", self.evaluators[name](self.root))
            sample = Sample(space, space.vault.open_cases(0))
            outcome = challenge(space, freeze(space, named, sample, None))
            if outcome.decision != "promoted":
                raise CriterionError(
                    f"The starting {name} was not installed. {outcome.reasons[0]}",
                    f"Correct it, or see `gaugeblock show {outcome.candidate} --name {name}`.",
                )

    def _agent(self, name: str, settings: Role) -> Agent:
        model, check = self.model(settings.model), located(settings.outcome, self._base)
        tools = {tool: self._function(given) for tool, given in settings.tools.items()}
        # It consults the evaluators of its own workspace, so no replacement spoils its outputs.
        own = sorted(self.evaluators.items(), key=lambda item: item[0] != settings.graded_by)
        grants = agents.Grants(model, settings.temperature, settings.caps, tools, dict(own))
        role = agents.role(settings.run, grants, self.space)
        if fault := role.fault(self.root):
            raise InputError(f"{name} cannot run: {fault}.", "Correct `run`, or the workspace.")
        problems = read_problems(located(settings.tasks, self._base), settings.use)
        outcome = None if check is None else Outcome(check, self.space.run)
        return Agent(name, settings, role, model, problems, outcome)

    def _function(self, given: Any) -> Callable[..., Any]:
        """The user's own, as it is or from `FILE.py:NAME`."""
        if not callable(given):
            reference = str(located(given, self._base))
            name = settings_for(reference)[-1]["name"]
            given = runpy.run_path(reference.removesuffix(f":{name}"))[name]
        function: Callable[..., Any] = given
        return function

    def _meta_agent(self) -> tuple[agents.MetaAgent, str]:
        meta, space = self.config.meta, self.space
        parts = {n: r.run for n, r in self.config.roles.items() if isinstance(r.run, str)}
        parts |= {name: read.reference for name, read in self.evaluators.items()}
        files = [f"{n} is {p}." for n, p in parts.items() if p.partition(":")[0] in self.root.files]
        guidance = " ".join([*files, meta.guidance]).strip()
        if meta.function:
            return agents.FunctionEditor(self._function(meta.function)), ""
        if meta.command:
            return agents.CommandEditor(meta.command, space, guidance), ""
        if not meta.model and (self.root.declared or self.config.method != "rqgm"):
            return agents.Mutation(), ""
        if not (model := self.model(meta.model or None)):
            raise InputError(
                "Nothing can edit the workspace.",
                "Pass --model, give [meta] a `command`, or declare [parameters] to mutate.",
            )
        return agents.ModelEditor(model, space, guidance), model

    def _identify(self, peers: object) -> str:
        """By all that the result depends on, so that a run never resumes on another's steps."""
        roles = {
            name: replace(
                role, tasks=None, outcome=role.outcome if callable(role.outcome) else None
            )
            for name, role in self.config.roles.items()
        }
        slots = {
            name: replace(slot, criterion=None, anchors=None, peers=None)
            for name, slot in self.config.evaluators.items()
        }
        described = msgspec.to_builtins(
            [roles, slots, *(getattr(self.config, key) for key in _PLAIN_KEYS)], enc_hook=_described
        )
        given = [[a.problems, a.outcome and a.outcome.program] for a in self.agents.values()]
        rulers = [read(self.root).hash for read in self.evaluators.values()]
        anchors = self.space.vault.open_cases(0)
        return digest(described, self.root.hash, given, rulers, anchors, peers, self.space.judges)[
            :8
        ]


_PLAIN_KEYS = ("method", "budget", "seed", "meta", "search", "skills")


def _described(value: object) -> str:
    return fingerprint(value) if callable(value) else str(value)
