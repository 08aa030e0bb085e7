"""How many tokens to allow a model that thinks before it answers, or has a low limit."""

import sys

from gaugeblock.core.asking import Reply
from gaugeblock.models.base import Call

_THINKING_ROOMS = (4_096, 16_384)
_LOWEST_CEILING = 256


class Room:
    def __init__(self) -> None:
        self._for_thinking = 0
        self._ceiling = sys.maxsize

    def token_limit(self, call: Call) -> int:
        wanted = max(call.request.max_tokens, call.thinking_room, self._for_thinking)
        return min(wanted, self._ceiling)

    def is_on_trial(self, call: Call) -> bool:
        return call.thinking_room > self._for_thinking

    def enlarge_if_needed(self, call: Call, limit: int, reply: Reply) -> bool:
        """A larger limit is kept for later calls once it has led to an answer."""
        if not _is_all_thought(reply):
            self._for_thinking = max(self._for_thinking, call.thinking_room)
            return False
        larger = [room for room in _THINKING_ROOMS if 2 * limit <= min(room, self._ceiling)]
        call.thinking_room = larger[0] if larger else call.thinking_room
        return bool(larger)

    def lower_ceiling(self, refused_limit: int) -> bool:
        """Models' own limits are mostly powers of two."""
        lower = 1 << max(0, (refused_limit - 1).bit_length() - 1)
        if lower >= _LOWEST_CEILING:
            self._ceiling = min(self._ceiling, lower)
        return lower >= _LOWEST_CEILING


def _is_all_thought(reply: Reply) -> bool:
    if reply.ending != "truncated":
        return False
    text = reply.text.lstrip()
    return not text or (text.startswith("<think>") and "</think>" not in text)
