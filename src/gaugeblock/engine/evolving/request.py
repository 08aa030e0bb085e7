"""What a user asks of `evolve`, checked before anything is stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec

from gaugeblock import sandbox
from gaugeblock.checks import CHECKS
from gaugeblock.checks.custom import settings_for
from gaugeblock.core.errors import InputError, SandboxUnavailableError
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS
from gaugeblock.models import ModelSpec
from gaugeblock.rules import Detector, Standard
from gaugeblock.rules.criterion import Floor
from gaugeblock.search.development import Brief, Roles
from gaugeblock.tables import column_name


@dataclass(frozen=True)
class EvolveRequest:
    method: str
    brief: Brief
    amendments: dict[str, dict[str, Any]]
    """Fields to change in each part of the standard that is in force."""
    margin: float
    proposer: ModelSpec | None
    verifier: ModelSpec | None

    def cast(self, space: Workspace) -> Roles | None:
        """A role for which no model is named goes to the first judge."""
        proposer, verifier = (m and space.models.allow(m) for m in (self.proposer, self.verifier))
        usual = next(iter(space.judges), proposer)
        return Roles(tuple(space.judges), proposer or usual, verifier or usual) if usual else None

    def amend(self, standard: Standard) -> Standard:
        parts = msgspec.to_builtins(standard.parts())
        amended = {part: fields | self.amendments.get(part, {}) for part, fields in parts.items()}
        try:
            return msgspec.convert(amended, Standard, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(
                f"The criterion cannot be set up as asked: {error}.",
                "A scope has task_type, language, risk, permissions and time_budget; "
                f"the floors are {', '.join(get_args(Floor))}.",
            ) from error


def parse(
    method: str,
    seed: int,
    detectors: Sequence[Callable[..., object] | str | Path],
    without: Sequence[str],
    use: Sequence[str],
    scope: Mapping[str, object] | None,
    floors: Mapping[str, object] | None,
    miss_cost: float | None,
    margin: float,
    proposer: ModelSpec | None,
    verifier: ModelSpec | None,
) -> EvolveRequest:
    if method not in METHODS:
        raise InputError(f"There is no method called {method!r}.", f"Use {', '.join(METHODS)}.")
    known = {word for check in CHECKS.values() for word in check.aliases}
    if unknown := [word for word in _listed(without) if word not in known]:
        raise InputError(
            f"No check is called {unknown[0]!r}.",
            "Name a check (python.dissent), a family (sql), or a need (peers, "
            "database, execution).",
        )
    if detectors and (reason := sandbox.unavailable_reason()):
        raise SandboxUnavailableError(f"Your detectors need a sandbox. {reason}", "Leave them out.")
    own = [
        Detector("custom.function", 1.0, settings=s) for one in detectors for s in settings_for(one)
    ]
    policy = {"use": [column_name(column) for column in _listed(use)], "floors": floors}
    amendments: dict[str, dict[str, Any]] = {
        "scope": {k: v if k == "time_budget" else _listed(v) for k, v in (scope or {}).items()},
        "policy": {field: value for field, value in policy.items() if value},
        "aggregation": {} if miss_cost is None else {"miss_cost": miss_cost},
    }
    request = EvolveRequest(
        method,
        Brief(seed, detectors=own, without=_listed(without)),
        amendments,
        checked_margin(margin),
        proposer,
        verifier,
    )
    request.amend(Standard())
    return request


def checked_margin(margin: float) -> float:
    if not 0 <= margin < 1:
        raise InputError(f"The margin is {margin}.", "Give a gain from 0 up to 1, such as 0.02.")
    return margin


def _listed(value: Any) -> list[str]:
    given = [value] if isinstance(value, str) else value
    return [part.strip() for one in given for part in str(one).split(",") if part.strip()]
