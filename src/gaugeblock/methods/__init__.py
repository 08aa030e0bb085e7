"""Published methods, one short file each. A method proposes; only `challenge` promotes."""

from gaugeblock.methods.double_ratchet import DoubleRatchet
from gaugeblock.search.development import Proposer

METHODS: dict[str, Proposer] = {"double-ratchet": DoubleRatchet()}
