"""Make text short, valid and the same from one run to the next."""

import os
import re

# The same function as in hashlib, which would load OpenSSL into every fork.
from _blake2 import blake2b

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}")
_LONGEST_ERROR = 200


def tidy(text: str, limit: int) -> str:
    """Drop what differs between workers. Over `limit` bytes, cut it and end on its digest."""
    if "/gaugeblock-" in text:
        text = text.replace(os.environ.get("HOME") or "~", "~")  # The scratch folder.
    if " at 0x" in text:
        text = _ADDRESS.sub("", text)
    if len(text) <= limit and text.isascii():
        return text
    encoded = text.encode(errors="backslashreplace")
    if len(encoded) <= limit:
        return encoded.decode()
    ending = f"...#{blake2b(encoded, digest_size=8).hexdigest()}"
    return encoded[: limit - len(ending)].decode(errors="ignore") + ending


def describe_error(error: BaseException, limit: int) -> str:
    name = type(error).__name__
    try:
        message = str(error)
    except BaseException:  # The program's own __str__ can do anything.
        message = ""
    return tidy(f"{name}: {message}" if message else name, min(limit, _LONGEST_ERROR))
