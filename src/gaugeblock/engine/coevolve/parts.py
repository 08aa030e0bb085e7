"""All that a config names, read and checked. Nothing here changes the project."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from gaugeblock import agents, tables
from gaugeblock.agents import Snapshot
from gaugeblock.checks import Runner
from gaugeblock.checks.custom import settings_for
from gaugeblock.core.cases import Row
from gaugeblock.core.errors import CriterionError, InputError, ModelError
from gaugeblock.engine import naming, reading
from gaugeblock.engine.coevolve.config import Config, Role, located, private_files
from gaugeblock.engine.coevolve.outcome import Outcome
from gaugeblock.engine.coevolve.tasks import Problem, read_problems
from gaugeblock.engine.own_code import function_in
from gaugeblock.engine.prompts import fitted
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS
from gaugeblock.models.local import SHELL_PREFIXES, how_to_name
from gaugeblock.models.local.command import Command
from gaugeblock.rules import Criterion, Standard
from gaugeblock.store.links import refuse_own

_WITHIN_THE_WORKSPACE = "Correct the workspace, or `run`, whose paths start inside the workspace."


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


class Parts:
    def __init__(self, space: Workspace, config: Config, base: Path) -> None:
        """`base` is the folder that the config's paths are relative to."""
        self.space, self.config, self.base = space, config, base
        self.programs: list[dict[str, str]] = []
        """The sources of the functions that were loaded from files."""
        self.anchors = {name: self._anchors(name) for name in config.evaluators}
        self.peers = {name: self._peers(name) for name in config.evaluators}
        self.root, self._references = self._workspace()
        self.evaluators = {name: self.evaluator(name) for name in config.evaluators}
        self.agents = {name: self._agent(name, role) for name, role in config.roles.items()}
        self.meta, self.meta_model = self._meta_agent()
        self.staff = {part: self.function(given) for part, given in config.skills.own.items()}
        for name in self.evaluators:
            self.criterion(name, self.root)

    def criterion(self, slot: str, snapshot: Snapshot) -> Criterion:
        """A workspace's own evaluator."""
        return self.usable(slot, self.evaluators[slot](snapshot))

    def usable(self, slot: str, criterion: Criterion) -> Criterion:
        """Refuse one that can judge anchors, but not an agent's fresh output."""
        needs, allowed = criterion.rule.needs, set(criterion.policy.use)
        if needs.peers and not self.peers[slot]:
            raise CriterionError(
                f"{slot} compares the outputs for a task, and an agent gives only one.",
                f"Set `peers` in [evaluators.{slot}] to a file of other outputs for the tasks.",
            )
        for agent in self.graded_by(slot):
            allowed &= {column for problem in agent.problems for column in problem.row}
        if missing := [column for column in needs.columns if column not in allowed]:
            raise CriterionError(
                f"{slot} reads {missing[0]}, which a new output does not come with.",
                "Judge the output itself, or add that column to the tasks and to `policy.use`.",
            )
        return criterion

    def graded_by(self, slot: str) -> list[Agent]:
        return [agent for agent in self.agents.values() if agent.settings.graded_by == slot]

    def model(self, given: Any) -> str:
        """A config may name a command or a function, but a hosted model takes --model as well."""
        judges = self.space.judges
        if given is None or given is True:
            return next(iter(judges), "")
        if isinstance(given, str) and not given.startswith(SHELL_PREFIXES) and given not in judges:
            raise ModelError(
                f"The config asks for {given}, and no model is called unless it is named.",
                how_to_name(given) or f"Pass --model {given}.",
            )
        return self.space.models.allow(given)

    def function(self, given: Any) -> Callable[..., Any]:
        """The user's own, as it is or from `FILE.py:NAME`."""
        if not callable(given):
            reference = str(located(given, self.base))
            self.programs.append(program := settings_for(reference)[-1])
            name = program["name"]
            given = function_in(Path(reference.removesuffix(f":{name}")), name)
        function: Callable[..., Any] = given
        return function

    def evaluator(self, name: str) -> agents.Evaluator:
        """Reads a slot's criterion out of any snapshot, and holds it to the standard in force."""
        space, slot = self.space.named(name), self.config.evaluators[name]
        path, cases = self._references[name], naming.setting(space, self.anchors[name])
        if cases.kind not in ("pass_fail", "graded"):
            raise InputError(
                f"{name} has no anchors that pass, fail or grade a single output.",
                "Set `anchors` to a file with input, output and label.",
            )
        if slot.pass_at is not None and cases.kind != "graded":
            raise InputError(
                f"{name} passes or fails, so `pass_at` means nothing.", "Remove it, or give grades."
            )
        if not space.judges and (asking := [m for m in slot.methods if METHODS[m].needs_model]):
            raise InputError(f"The method {asking[0]} needs a model.", "Pass --model.")
        fit = partial(fitted, setting=cases, name=path)
        read = agents.Evaluator(path, cases.kind, cases.grades, tuple(space.judges), fit=fit)
        own = naming.Named(path, read(self.root))
        naming.check_kind(own, cases.kind)
        standard = Standard(**(naming.incumbent(space) or own).criterion.parts())
        if kind := self._task_type(name):
            standard = replace(standard, scope=replace(standard.scope, task_type=(kind,)))
        return replace(read, standard=standard)

    def _workspace(self) -> tuple[Snapshot, dict[str, str]]:
        """The root, and where each evaluator lies in it. One given as a value becomes a file."""
        config, given = self.config, located(self.config.workspace, self.base)
        if isinstance(given, Path):
            for path in private_files(config, self.base):
                if path.is_relative_to(given.resolve()):
                    raise InputError(
                        f"{path.name} lies in the workspace, which the meta-agent reads and edits.",
                        f"Move it out of {given}.",
                    )
            given = Snapshot.read(given).files
        files, references = dict(given or {}), {}
        for name, slot in config.evaluators.items():
            criterion, reference = slot.criterion, str(slot.criterion)
            if isinstance(criterion, Criterion):
                files[reference := f"{name}.toml"] = criterion.to_toml()
            elif callable(criterion):
                [program] = settings_for(criterion)
                files[f"{name}.py"], reference = program["source"], f"{name}.py:{program['name']}"
            references[name] = reference
        return Snapshot.of(files, config.parameters), references

    def _anchors(self, name: str) -> tables.Table | None:
        slot = self.config.evaluators[name]
        if (source := located(slot.anchors, self.base)) is None:
            return None
        table = reading.read(self.space, source, slot.columns)
        if task_type := self._task_type(name):
            scope = {"task_type": task_type}
            table.rows = [
                replace(row, case=replace(row.case, columns=row.case.columns | scope))
                for row in table.rows
            ]
        return table

    def _task_type(self, name: str) -> str | None:
        """A project has one vault, so slots with different anchors are kept apart by scope."""
        sources = {n: slot.anchors for n, slot in self.config.evaluators.items()}
        own = sources[name]
        alike = [n for n, s in sources.items() if s is own or (isinstance(s, str) and s == own)]
        return alike[0] if len(alike) < len(sources) else None

    def _peers(self, name: str) -> Sequence[Row]:
        source = located(self.config.evaluators[name].peers, self.base)
        if source is None:
            return []
        table = tables.read_table(source, columns={"label": ""})
        refuse_own(self.space.folder, table.databases)
        return table.rows

    def _agent(self, name: str, settings: Role) -> Agent:
        model, check = self.model(settings.model), located(settings.outcome, self.base)
        tools = {tool: self.function(given) for tool, given in settings.tools.items()}
        # It consults the evaluators of its own workspace, so no replacement spoils its outputs.
        slots = sorted(self.evaluators, key=lambda slot: slot != settings.graded_by)
        own = {slot: partial(self.criterion, slot) for slot in slots}
        grants = agents.Grants(model, settings.temperature, settings.caps, tools, own)
        role = agents.role(settings.run, grants, self.space)
        if fault := role.fault(self.root):
            raise InputError(f"{name} cannot run: {fault}.", _WITHIN_THE_WORKSPACE)
        if role.command and (original := self._original_named_by(settings.run)):
            raise InputError(
                f"{name} runs {original} itself, which no edit would reach.", _WITHIN_THE_WORKSPACE
            )
        problems = read_problems(located(settings.tasks, self.base), settings.use)
        refuse_own(self.space.folder, filter(None, (one.task.database for one in problems)))
        outcome = None if check is None else Outcome(check, self._runner_for(problems))
        return Agent(name, settings, role, model, problems, outcome)

    def _runner_for(self, problems: Sequence[Problem]) -> Runner:
        """An outcome check gets a task's whole row, so one with a label stays on this machine."""
        space = self.space
        labels = {"label", "human", *map(tables.column_name, space.history.label_columns)}
        if any({name, name.partition(".")[0]} & labels for one in problems for name in one.row):
            return partial(space.run, on=space.workers.sandbox)
        return space.run

    def _original_named_by(self, command: str) -> Path | None:
        """A file of the user's own workspace, where the command should name that of a copy."""
        if not isinstance(folder := located(self.config.workspace, self.base), Path):
            return None
        originals = {(folder / path).resolve() for path in self.root.files}
        named = Command(re.sub("^(shell|unconfined)/", "", command)).files
        outside = (file for file in named if file.as_posix() not in self.root.files)
        return next((file for file in outside if file.resolve() in originals), None)

    def _meta_agent(self) -> tuple[agents.MetaAgent, str]:
        meta, space = self.config.meta, self.space
        paths = {n: r.run for n, r in self.config.roles.items() if isinstance(r.run, str)}
        files = [
            f"The {name} is {path}."
            for name, path in (paths | self._references).items()
            if path.partition(":")[0] in self.root.files
        ]
        guidance = " ".join([*files, meta.guidance]).strip()
        if meta.function:
            return agents.FunctionEditor(self.function(meta.function)), ""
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
