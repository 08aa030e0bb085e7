"""A criterion: the whole ruler, as one immutable value and one readable file."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, cached_property
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import msgspec
import tomli_w
from msgspec import Meta, Struct
from msgspec.structs import replace

from gaugeblock import checks
from gaugeblock.checks.base import excerpt
from gaugeblock.checks.language import language_of
from gaugeblock.core.asking import Ask, no_model
from gaugeblock.core.cases import JUDGE_PREFIX, Case, half_filled
from gaugeblock.core.documents import toml_table
from gaugeblock.core.errors import CriterionError
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Judgment, abstention, error
from gaugeblock.core.lazy import regex
from gaugeblock.rules.base import BaseRule, Positive
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.checker import Checker
from gaugeblock.rules.column import Column
from gaugeblock.rules.dimensions import Weighed, dimensions_of
from gaugeblock.rules.limits import check_size
from gaugeblock.rules.panel import Rule
from gaugeblock.rules.values import Values
from gaugeblock.sandbox import Job, Run

Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Names: TypeAlias = Annotated[tuple[str, ...], Meta(max_length=1000)]
Floor: TypeAlias = Literal[
    "fail_recall",
    "pass_recall",
    "coverage",
    "position_stability",
    "length_stability",
    "format_stability",
    "identity_stability",
]

FORMAT = 1
PARTS = ("tasks", "rule", "aggregation", "policy", "scope")
_HIDDEN = {"label", "id", "system", "task", "split"}
_CRASHED = "the system under test failed, so there is no output to judge"
_UNSEEN = regex(r"[\x80-\x9f\u202a-\u202e\u2066-\u2069]")
"""TOML leaves these as they are, but they command a terminal, or reorder the code on show."""


def is_hidden(column: str) -> bool:
    """Whether no rule may see it. A log can hold each person's labels in a column of their own."""
    return column in _HIDDEN or column.startswith(("label.", "human."))


class Part(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Tasks(Part, frozen=True, dict=True):
    where: dict[str, tuple[str | float, ...]] = {}
    """The values that a column must hold for a case to count, such as `slice = ["billing"]`."""
    wording: dict[str, str] = {}
    """The new input of each task that has been reworded. Runs on the old one no longer count."""
    inputs: tuple[str, ...] = ()
    """If any are listed, only these tasks count: a challenge set, or levels as JSON."""
    bridge: tuple[str, ...] = ()
    """Those of `inputs` that were kept from the set before, to link the two scales."""

    @cached_property
    def listed(self) -> frozenset[str]:
        return frozenset(text.strip() for text in self.inputs)

    @cached_property
    def allowed(self) -> dict[str, frozenset[str]]:
        return {column: frozenset(map(_plain, values)) for column, values in self.where.items()}


class Aggregation(Values, frozen=True):
    miss_cost: Positive | None = None
    """What passing a bad output costs, in false alarms. Unset, the two classes count equally."""

    def weighs(self, rule: Rule) -> bool:
        return bool(self.weights) and self.weights.keys() == dimensions_of(rule).keys()

    def over(self, rule: Rule) -> BaseRule:
        return Weighed(rule, self) if self.weighs(rule) else rule


class Policy(Part, frozen=True):
    use: tuple[str, ...] = ()
    """Columns that the rule may see beyond the usual ones."""
    floors: dict[Floor, Share] = {}
    """Rates that a version must reach on the open cases."""

    def __post_init__(self) -> None:
        if hidden := list(filter(is_hidden, self.use)):
            raise ValueError(f"no rule may see `{hidden.pop()}`")


class Scope(Part, frozen=True):
    """Where the criterion has been shown to work. A case that says otherwise is abstained on."""

    task_type: Names = ()
    language: Names = ()
    risk: Names = ()
    permissions: tuple[Literal["execute"], ...] = ("execute",)
    time_budget: Annotated[float, Meta(gt=0, le=60)] | None = None
    """CPU seconds for each call into judged code."""


class Frame(NamedTuple):
    """Cases as a standard presents them to a rule."""

    exclusions: list[str | None]
    inside: list[int]
    """The positions of the cases that are in scope, and so in the batch."""
    batch: Batch

    def judge(self, rule: BaseRule) -> list[Judgment]:
        judged = iter(rule.judge(self.batch) if self.inside else ())
        return [_excluded(why) if why else next(judged) for why in self.exclusions]


def _excluded(why: str) -> Judgment:
    return error(why) if why == _CRASHED else abstention(f"out of scope: {why}")


class Standard(Part, frozen=True, dict=True, kw_only=True):
    """Everything in a criterion but its rule: what is measured, rather than how well."""

    tasks: Tasks = Tasks()
    aggregation: Aggregation = Aggregation()
    policy: Policy = Policy()
    scope: Scope = Scope()

    def parts(self) -> dict[str, Any]:
        return {part: getattr(self, part) for part in Standard.__struct_fields__}

    def with_rule(self, rule: Rule) -> "Criterion":
        """Values lapse under a rule with other dimensions, which makes that rule a revision."""
        standard = self if self.aggregation.weighs(rule) else self.valuing(Values())
        return Criterion(rule=rule, **standard.parts())

    def valuing(self, values: Values) -> "Standard":
        fields = {name: getattr(values, name) for name in Values.__struct_fields__}
        return replace(Standard(**self.parts()), aggregation=replace(self.aggregation, **fields))

    def granting(self, rule: Rule) -> "Standard":
        """The standard with a policy that names the columns that a prompt or a checker reads."""
        own = [c for c in rule.needs.columns if not c.startswith(JUDGE_PREFIX)]
        is_granted = rule.needs.models or isinstance(rule, Checker)
        use = tuple(dict.fromkeys([*self.policy.use, *(own if is_granted else ())]))
        return replace(self, policy=replace(self.policy, use=use))

    def outside_tasks(self, case: Case) -> str | None:
        """Why the case is no part of what is measured, if it is not."""
        if case.input.strip() in self.tasks.wording:
            return "its task has been reworded since"
        if self.tasks.inputs and case.input.strip() not in self.tasks.listed:
            return "its task is not among those listed"
        for column, values in self.tasks.where.items():
            if _plain(case.columns.get(column, "")) not in self.tasks.allowed[column]:
                return f"its {column} is not {_either(values)}"
        return None

    def exclusion(self, case: Case) -> str | None:
        """Why the case lies outside these tasks or this scope, if it does."""
        if "system_error" in case.columns:
            return _CRASHED
        if why := self.outside_tasks(case):
            return why
        for field in ("task_type", "language", "risk"):
            if allowed := getattr(self.scope, field):
                actual = case.columns.get(field)
                if actual is None and field == "language":
                    actual = language_of(case.input)
                if actual is not None and _plain(actual) not in map(_plain, allowed):
                    return f"its {field} is {actual}, not {_either(allowed)}"
        return None

    def frame(
        self,
        cases: Sequence[Case],
        tasks: Sequence[Hashable],
        run: checks.Runner,
        ask: Ask = no_model,
        granted: Sequence[str] = (),
    ) -> Frame:
        """Show the cases as a rule may see them. The outputs for one task must come together."""
        exclusions = [self.exclusion(case) for case in cases]
        inside = [at for at, exclusion in enumerate(exclusions) if exclusion is None]
        columns = {column for case in cases for column in case.columns}
        hidden = {c for c in columns if not c.startswith(JUDGE_PREFIX)} - {
            *self.policy.use,
            *granted,
        }
        visible = [_with_sides(_without(cases[at], hidden), self.policy.use) for at in inside]
        batch = Batch(visible, [tasks[at] for at in inside], self._limited(run), ask)
        return Frame(exclusions, inside, batch)

    def _limited(self, run: checks.Runner) -> checks.Runner:
        seconds = self.scope.time_budget
        if seconds is None:
            return run

        def limited(jobs: Sequence[Job], step: str) -> list[Run]:
            return run(
                [replace(j, limits=replace(j.limits, cpu_seconds=seconds)) for j in jobs], step
            )

        return limited


class Criterion(Standard, frozen=True, kw_only=True):
    """The tasks that are judged, the rule, the aggregation, the policy and the scope."""

    rule: Rule

    def __post_init__(self) -> None:
        if self.rule.needs.execution and "execute" not in self.scope.permissions:
            raise ValueError("the rule runs code, which the scope's permissions forbid")
        if hidden := list(filter(is_hidden, self.rule.needs.columns)):
            raise ValueError(f"no rule may see `{hidden.pop()}`")
        for column in set(self.rule.needs.columns) - {*self.policy.use, *self.granted}:
            if not column.startswith(JUDGE_PREFIX):
                raise ValueError(f"the rule reads `{column}`, which `policy.use` does not name")
        if self.aggregation.weights and not self.aggregation.weighs(self.rule):
            names = ", ".join(dimensions_of(self.rule)) or "this rule has none"
            raise ValueError(f"`aggregation.weights` must name each dimension: {names}")
        if self.aggregation.priorities and self.rule.gives != "pairwise":
            raise ValueError("a priority settles pairs; for single outputs, use a veto")

    @property
    def applied(self) -> BaseRule:
        """What judges a case: the rule, with its dimensions weighed as the aggregation says."""
        return self.aggregation.over(self.rule)

    @cached_property
    def hash(self) -> str:
        """Covers all that can move a score, the source of detectors and parser included."""
        uses = any(self.rule.detectors()), bool(self.rule.needs.models)
        return digest(self._fields(), checks.implementation(*uses) if any(uses) else None)

    def changed_parts(self, other: "Criterion") -> list[str]:
        return [part for part in PARTS if getattr(self, part) != getattr(other, part)]

    @property
    def granted(self) -> Sequence[str]:
        """Columns that the rule may see because it is nothing but a column."""
        return self.rule.needs.columns if isinstance(self.rule, Column) else ()

    def judge(
        self,
        cases: Sequence[Case],
        tasks: Sequence[Hashable],
        run: checks.Runner,
        ask: Ask = no_model,
    ) -> list[Judgment]:
        return self.frame(cases, tasks, run, ask, self.granted).judge(self.applied)

    def _fields(self) -> dict[str, Any]:
        """The same for equal criteria, however they were spelt."""
        # Converting writes 1 and 1.0 alike.
        converted = msgspec.convert(msgspec.to_builtins(self), Criterion)
        fields: dict[str, Any] = msgspec.to_builtins(_with_defaults_unset(converted))
        return fields

    def to_toml(self) -> str:
        """Never a text that `from_toml` would refuse, since a project could not open it again."""
        try:
            check_size(self.rule)
            fields = self._fields()
            ordered = {part: fields[part] for part in PARTS if part in fields}
            # A multi-line string cannot keep a carriage return.
            is_plain = b"\\r" not in msgspec.json.encode(ordered)
            text = tomli_w.dumps({"format": FORMAT, **ordered}, multiline_strings=is_plain)
            text = _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
            toml_table(text)
        except ValueError as fault:
            raise CriterionError(
                f"The criterion cannot be kept: {fault}.", "Correct it, or make it smaller."
            ) from fault
        return text

    @staticmethod
    def from_toml(
        text: str, name: str = "The criterion", fit: Callable[[Rule], Rule] = lambda rule: rule
    ) -> "Criterion":
        """`fit` fills in what a person's file may leave unsaid."""
        try:
            fields = toml_table(text)
            if fields.pop("format", FORMAT) != FORMAT:
                raise CriterionError(f"{name} is in a newer format.", "Upgrade gaugeblock.")
            check_size(rule := msgspec.convert(fields, _Ruled).rule)
            # An export leaves nothing unsaid, and its provenance is no part of the criterion.
            if fields.pop("origin", None) is None:
                rule = fit(rule)
            del fields["rule"]
            return Criterion(rule=rule, **msgspec.convert(fields, Standard).granting(rule).parts())
        except ValueError as fault:
            raise CriterionError(
                f"{name} is not a valid criterion: {excerpt(str(fault), 500)}.",
                "`gaugeblock show current --toml` prints one to start from.",
            ) from fault


class _Ruled(Struct):
    rule: Rule


_fields_of = cache(msgspec.structs.fields)


def _with_defaults_unset(part: Any) -> Any:
    """msgspec leaves out a field that holds its default, but not one that merely equals it."""
    if isinstance(part, tuple):
        return tuple(map(_with_defaults_unset, part))
    if not isinstance(part, Struct):
        return part
    values = [(field, getattr(part, field.name)) for field in _fields_of(type(part))]
    return replace(
        part,
        **{f.name: f.default if v == f.default else _with_defaults_unset(v) for f, v in values},
    )


def _without(case: Case, hidden: set[str]) -> Case:
    if hidden.isdisjoint(case.columns):
        return case
    return replace(case, columns={c: cell for c, cell in case.columns.items() if c not in hidden})


def _with_sides(case: Case, use: Sequence[str]) -> Case:
    sided = half_filled(case.columns, use) if use and len(case.outputs) > 1 else ()
    return replace(case, sided=sided) if sided else case


def _plain(value: str | float) -> str:
    return value.strip().casefold() if isinstance(value, str) else f"{value:g}"


def _either(values: Sequence[str | float]) -> str:
    return " or ".join(map(_plain, values[:10])) + (" or …" if values[10:] else "")
