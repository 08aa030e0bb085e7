"""Text that is safe to forward: no key, no folder of this machine, and no hidden character."""

import os
import re

from gaugeblock.models.shell_secrets import without_secrets

# Controls, direction marks, invisible spaces and tags, and halves of characters. Joiners stay,
# since several scripts and emoji need them.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    r"\ud800-\udfff\ufff9-\uffff\U000e0000-\U000e007f]"
)
_KEY = re.compile(r"\b(?:sk-|hf_|gsk_|AIza)[\w-]{20,}")
_ROOT = re.compile(
    r"(?:(?<![\w/.<~…])|(?<=file://))(?:[A-Za-z]:\\|/)(?=[^\s/])(?P<home>home/|Users[/\\])?"
)
_FOLDER = re.compile(r"[^/\\\n]{1,255}[/\\]")
_UNSPACED_FOLDERS = re.compile(r"(?:[^\s/\\]+[/\\])*")
# A key that a cut would split has to be seen whole.
_LONGEST_KEY = 4096


def quoted(text: str, most: int) -> str:
    """A user's text as it stands, but without keys, and with hidden characters spelt out."""
    kept = _KEY.sub("[hidden]", without_secrets(text[: most + _LONGEST_KEY]))
    kept = _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], kept.replace("\r\n", "\n"))
    return kept if len(kept) <= most else kept[: most - 1] + "…"


def shown(text: str, most: int = 1000) -> str:
    """A name or a sentence, in which a file also loses its folders."""
    text, pieces, at = text[: most + _LONGEST_KEY], [], 0
    while root := _ROOT.search(text, at):
        end = root.end()
        # Only the disk can tell a folder from a name such as /api/users, and where spaces end it.
        while (part := _FOLDER.match(text, end)) and os.path.isdir(text[root.start() : part.end()]):  # noqa: PTH112, since Path's raises on a long name
            end = part.end()
        if (root["home"] or end > root.end()) and (rest := _UNSPACED_FOLDERS.match(text, end)):
            pieces.append(text[at : root.start()])
            at = rest.end()
        else:
            pieces.append(text[at:end])
            at = end
    return quoted("".join(pieces) + text[at:], most)
