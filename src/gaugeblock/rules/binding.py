"""Putting models into a rule."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from gaugeblock.rules.expressions import Detector
from gaugeblock.rules.panel import Rule

T = TypeVar("T")


def with_models(rule: T, models: Mapping[str, str]) -> T:
    """The rule with each of these models, wherever it is asked, replaced by another."""

    def bound(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(bound, part))
        if isinstance(part, Detector):
            return replace(part, settings=swapped(part.settings))
        if isinstance(part, Struct):
            return replace(part, **swapped({f: bound(v) for f, v in asdict(part).items()}))
        return part

    def swapped(fields: dict[str, Any]) -> dict[str, Any]:
        model = fields.get("model", ...)
        return fields | {"model": models[model]} if model in models else fields

    rebound: T = bound(rule)
    return rebound


def unbound(rule: Rule) -> Rule:
    """The rule without its models, since on another model it is still the same standard."""
    return with_models(rule, dict.fromkeys(rule.needs.models, ""))
