"""Which requests a command has made, in memory that does not grow with their number."""

from collections.abc import Iterable
from functools import cached_property

import msgspec

from gaugeblock.core.spool import Scratch


class Seen:
    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch("CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID")

    def add(self, keys: Iterable[str]) -> set[str]:
        """Returns those that are new."""
        listed = msgspec.json.encode(list(keys)).decode()
        new = self._scratch.rows("SELECT value FROM json_each(?) WHERE value NOT IN seen", listed)
        self._scratch.rows("INSERT OR IGNORE INTO seen SELECT value FROM json_each(?)", listed)
        return {key for (key,) in new}
