"""Content hashes."""

import hashlib

import msgspec

_canonical = msgspec.json.Encoder(order="sorted")


def digest(*parts: object) -> str:
    """128 bits of the SHA-256 of the parts' canonical JSON."""
    return hashlib.sha256(_canonical.encode(parts)).hexdigest()[:32]
