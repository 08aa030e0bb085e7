"""Keep the environment's secrets out of replies, messages and names."""

import os
import re

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIAL|AUTH)S?(_|$)", re.I)
# Removing a shorter value, such as `true` or `1024`, would damage ordinary replies.
_SHORTEST_SECRET = 8


def without_secrets(text: str) -> str:
    """The text without the value of any environment variable that is named like a secret."""
    secrets = [
        value
        for name, value in os.environ.items()
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name)
    ]
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text
