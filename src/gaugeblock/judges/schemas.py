"""JSON schemas, in the subset that providers can hold a model to."""

from collections.abc import Sequence
from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]


def record(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def listing(item: Schema, least: int, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


def text(longest: int) -> Schema:
    return {"type": "string", "maxLength": longest}


def choice(words: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(words)}
