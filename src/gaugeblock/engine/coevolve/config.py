"""What a user asks of `coevolve`, checked before anything is stored."""

import re
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from gaugeblock.agents import Caps
from gaugeblock.core.documents import text_of, toml_table
from gaugeblock.core.errors import InputError
from gaugeblock.engine.coevolve.accel.config import LevelConfig
from gaugeblock.engine.coevolve.eureka.config import RewardConfig
from gaugeblock.engine.coevolve.ratchet.config import Skills
from gaugeblock.methods import PROPOSERS, rqgm

Given: TypeAlias = str | PathLike[str] | Mapping[str, Any]
Words: TypeAlias = Annotated[str, Meta(pattern=r"\S")]

_NAME = re.compile(r"[^\W_][\w-]{0,63}")


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Role(Section, frozen=True):
    """A task agent."""

    run: Any
    tasks: Any
    use: tuple[str, ...] = ()
    """Columns of its tasks that it is shown, besides the input, context and database."""
    graded_by: str | None = None
    outcome: Any = None
    """A fixed check, outside the workspace."""
    search_outcome: bool = False
    """Whether the search may use the outcome beside the evaluator. If not, only the report does."""
    model: Any = None
    """Unset, the first that is named with --model."""
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0.7
    caps: Caps = Caps()
    tools: dict[str, Any] = {}

    def __post_init__(self) -> None:
        for key, given in {"run": self.run, "outcome": self.outcome or "", **self.tools}.items():
            if not (callable(given) or isinstance(given, str)):
                raise ValueError(f"`{key}` must be a file, a command or a function")
        if self.outcome is None and (self.search_outcome or not self.graded_by):
            raise ValueError("a role needs `graded_by` or `outcome`; `search_outcome` needs both")

    @property
    def searches_outcome(self) -> bool:
        return self.search_outcome or not self.graded_by


class AdversarialPool(Section, frozen=True):
    """It changes what an evaluator is rewarded for, so a person must answer for it."""

    by: Words
    why: Words
    gives_up: str = "raw accuracy on the anchors, where leniency pays"
    size: Annotated[int, Meta(ge=1, le=100_000)] = 100


class Evaluator(Section, frozen=True):
    """A slot, which is the project's criterion of the same name."""

    criterion: Any
    anchors: Any = None
    """Unset, the labels that the project already has."""
    columns: dict[str, str] = {}
    peers: Any = None
    """Other outputs for the agents' tasks, for a rule that compares outputs."""
    pass_at: float | None = None
    """The lowest grade that is a success. Unset, the highest among the open anchors."""
    gate: Literal["sealed", "best-belief"] = "sealed"
    margin: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    new_failures: Annotated[int, Meta(ge=0)] | None = None
    """Tasks on which a challenger must correct the incumbent, and each that the gate refused."""
    methods: tuple[str, ...] = ()
    """Those of `evolve`, whose finds are challengers too."""
    without: tuple[str, ...] = ()
    adversarial_pool: AdversarialPool | None = None

    def __post_init__(self) -> None:
        if unknown := [method for method in self.methods if method not in PROPOSERS]:
            raise ValueError(f"there is no method {unknown[0]!r}, only {', '.join(PROPOSERS)}")


class MetaAgent(Section, frozen=True):
    """With none of these, declared parameters are mutated or, if there are none, a model edits."""

    model: Any = None
    """`true` for the first that is named with --model."""
    command: Words | None = None
    function: Any = None
    guidance: str = ""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.model, self.command, self.function))) > 1:
            raise ValueError("the meta-agent is a `model`, a `command` or a `function`, not two")


class Config(Section, frozen=True, kw_only=True):
    method: Literal["rqgm", "double-ratchet"] = "rqgm"
    workspace: Any = None
    budget: Annotated[int, Meta(ge=1, le=10_000_000)] = 512
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    roles: Annotated[dict[str, Role], Meta(min_length=1, max_length=100)]
    evaluators: Annotated[dict[str, Evaluator], Meta(max_length=100)] = {}
    parameters: Annotated[dict[str, Any], Meta(max_length=1000)] = {}
    meta: MetaAgent = MetaAgent()
    search: rqgm.Settings = rqgm.Settings()
    skills: Skills = Skills()

    def __post_init__(self) -> None:
        if not isinstance(self.workspace, str | PathLike | Mapping | None):
            raise ValueError("`workspace` must be a folder, or a table of files and their texts")
        for name in (*self.roles, *self.evaluators):
            if not _NAME.fullmatch(name):
                raise ValueError(f"{name!r} is no name: use letters, digits, - and _")
            if name in self.roles and name in self.evaluators:
                raise ValueError(f"{name} is both a role and an evaluator")
        for name, role in self.roles.items():
            if role.graded_by and role.graded_by not in self.evaluators:
                raise ValueError(f"{name} is graded by {role.graded_by}, which is no evaluator")
        for name, slot in self.evaluators.items():
            if slot.adversarial_pool and all(r.graded_by != name for r in self.roles.values()):
                raise ValueError(f"{name} grades no role, so it has no outputs to pool")
        if idle := next(self._idle(), None):
            raise ValueError(f"{self.method} has no use for {idle}")

    def _idle(self) -> Iterator[str]:
        """What was set, and would be ignored."""
        if self.method == "rqgm":
            yield from ["[skills]"] * (self.skills != Skills())
            return
        yield from ["[search]"] * (self.search != rqgm.Settings())
        yield from ["[meta]"] * (self.meta != MetaAgent())
        for name, slot in self.evaluators.items():
            yield from (f"`{k}`" for k in ("methods", "adversarial_pool") if getattr(slot, k))
            if all(role.graded_by != name for role in self.roles.values()):
                yield f"{name}, which grades no role"


AnyConfig: TypeAlias = Config | RewardConfig | LevelConfig
_SHAPES: dict[str, tuple[type[AnyConfig], str]] = {
    "rqgm": (Config, "reference/configs"),
    "double-ratchet": (Config, "reference/configs"),
    "eureka": (RewardConfig, "methods/eureka"),
    "accel": (LevelConfig, "methods/accel"),
    "robust-plr": (LevelConfig, "methods/accel"),
}
"""For each method, the type of its config and the page that lists its keys."""


def load(given: Given) -> tuple[AnyConfig, Path]:
    """The config, and the folder that its paths are relative to."""
    name = "The config" if isinstance(given, Mapping) else str(given)
    page = "reference/configs"
    try:
        if isinstance(given, Mapping):
            fields, folder = given, Path.cwd()
        else:
            fields = toml_table(text_of(Path(given), InputError))
            folder = Path(given).absolute().parent
        if (method := str(fields.get("method", "rqgm"))) not in _SHAPES:
            raise ValueError(f"there is no method {method!r}, only {', '.join(_SHAPES)}")
        shape, page = _SHAPES[method]
        config = msgspec.convert(fields, shape)
        private_files(config, folder)  # A text with a NUL, or an unknown ~user, is no path.
        return config, folder
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be used: {error}.", f"docs/{page}.md lists every key."
        ) from error


def located(source: Any, folder: Path) -> Any:
    """A file, wherever the command is run from; anything else as it is."""
    return folder / Path(source).expanduser() if isinstance(source, str | PathLike) else source


def private_files(config: AnyConfig, folder: Path) -> list[Path]:
    """Those that hold labels or checks, which no agent or meta-agent may read."""
    if not isinstance(config, Config):
        return config.private_files(folder)
    sources = [
        *(source for role in config.roles.values() for source in (role.tasks, role.outcome)),
        *(source for slot in config.evaluators.values() for source in (slot.anchors, slot.peers)),
    ]
    paths = [str(located(s, folder)) for s in sources if isinstance(s, str | PathLike)]
    return [Path(re.sub(r"(?<=\.py):\w+$", "", path)).resolve() for path in paths]
