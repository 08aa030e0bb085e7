"""Content hashes."""

import hashlib

import msgspec

_canonical = msgspec.json.Encoder(order="sorted")


def digest(*parts: object) -> str:
    """128 bits of the SHA-256 of the parts' canonical JSON."""
    return hashlib.sha256(_canonical.encode(parts)).hexdigest()[:32]


def sample_index(*parts: object) -> int:
    """A `Request.sample` that looks random, and is the same in every run."""
    return int(digest(*parts)[:7], 16)


def uniform(*parts: object) -> float:
    """A number in [0, 1) that looks random, and is the same in every run."""
    return int(digest(*parts)[:13], 16) / 16**13
