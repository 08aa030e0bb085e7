"""Keep the environment's secrets out of replies, messages and names."""

import os
import re

from gaugeblock.core.lazy import regex

_SECRET_NAME = regex(r"(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIAL|AUTH)S?(_|$)", re.I)
# Removing a shorter value, such as `true` or `1024`, would damage ordinary replies.
_SHORTEST_SECRET = 8


def secrets() -> list[str]:
    """The values of the environment variables that are named like secrets, longest first."""
    found = [
        value
        for name, value in os.environ.items()
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name)
    ]
    return sorted(found, key=len, reverse=True)


def public_environment() -> dict[str, str]:
    """The variables that are not named like secrets, and hold none."""
    known = secrets()
    return {
        name: value
        for name, value in os.environ.items()
        if not _SECRET_NAME.search(name) and without_secrets(value, known) == value
    }


def without_secrets(text: str, known: list[str] | None = None) -> str:
    """`known` saves reading the environment again for each of many texts."""
    for secret in secrets() if known is None else known:
        text = text.replace(secret, "[hidden]")
    return text
