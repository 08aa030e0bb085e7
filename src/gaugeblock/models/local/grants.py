"""The paths that a confined command needs, before the private ones are taken out."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gaugeblock.core.lazy import regex
from gaugeblock.models.local.command import Command

_SYSTEM = (
    *("/bin", "/etc", "/lib", "/lib32", "/lib64", "/opt", "/sbin", "/sys", "/usr"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    *("/etc/resolv.conf", "/gnu/store", "/home/linuxbrew/.linuxbrew", "/nix/store", "/snap"),
)
_DEVICES = regex(r"null|zero|full|u?random|tty|ptmx|pts|shm|dri|kfd|dxg|nvidia.*")
_CERTIFICATE_VARIABLES = (
    *("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
    *("SSL_CERT_DIR", "SSL_CERT_FILE"),
)
_INSTALLED_PARTS = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
# Keys that no model needs, and places where copies of the user's data collect.
_CLOSED_IN_HOME = regex(r"\.(ssh|gnupg|gaugeblock|git|ipython|Trash.*|.*history)")
_STATE_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
_STATE_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "LLM_USER_PATH", "XDG_CACHE_HOME")
# A script may start one of these without the command naming it.
_AGENTS = ("aider", "claude", "codex", "copilot", "gemini", "goose", "llm", "opencode", "qwen")


def settings() -> Iterator[Path]:
    """Where programs keep their settings and their logins."""
    yield Path("/proc")
    yield from _from_environment(*_CERTIFICATE_VARIABLES, *_STATE_FOLDERS)
    yield from (e for e in children(Path.home()) if _is_open_dot_entry(e))


def installed(command: Command) -> Iterator[Path]:
    yield from map(Path, _SYSTEM)
    searched = [Path(entry) for entry in os.get_exec_path() if Path(entry).is_absolute()]
    yield from searched
    named = [*command.programs, *(command.folder / file for file in command.files)]
    programs = [*named, *(found for file in named for found in _interpreters(file))]
    yield from programs
    folders = [folder for file in programs for folder in (file.parent, file.resolve().parent)]
    for folder in {*searched, *folders, command.folder / ".venv/bin"}:
        yield from _installation(folder)


def writable(command: Command) -> Iterator[Path]:
    """Caches and agents' own state. Start-up files are left out: they run unconfined later."""
    home = Path.home()
    yield from (device for device in children(Path("/dev")) if _DEVICES.fullmatch(device.name))
    yield from (home / ".cache", home / ".npm", *_from_environment(*_STATE_VARIABLES))
    owners = "|".join(map(re.escape, (*_AGENTS, command.program)))
    owned = re.compile(rf"(.*\.)?({owners})(\.json.*)?")
    folders = [*(home / f for f in _STATE_FOLDERS.values()), *_from_environment(*_STATE_FOLDERS)]
    entries = [*filter(_is_open_dot_entry, children(home))]
    entries += [entry for folder in folders for entry in children(folder)]
    yield from (entry for entry in entries if owned.fullmatch(entry.name))


def children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _is_open_dot_entry(entry: Path) -> bool:
    return entry.name.startswith(".") and not _CLOSED_IN_HOME.fullmatch(entry.name)


def _from_environment(*names: str) -> list[Path]:
    return [Path(value) for name in names if (value := os.environ.get(name))]


def _interpreters(script: Path) -> list[Path]:
    with suppress(OSError), script.open("rb") as stream:
        if stream.read(2) == b"#!":
            words = os.fsdecode(stream.readline(256)).split()
            return [Path(found) for word in words if (found := shutil.which(word))]
    return []


def _installation(folder: Path) -> Iterator[Path]:
    """What a program in this folder loads. The rest of its prefix may be the user's work."""
    prefix = folder.parent
    yield from (path for path in (folder, *folder.parents) if path.name == "node_modules")
    if folder.name == "shims" or os.path.isdir(prefix / "conda-meta"):  # noqa: PTH112
        yield prefix
    elif folder.name == "bin":
        yield from (prefix / part for part in _INSTALLED_PARTS)
        with suppress(OSError, UnicodeError):
            for base in re.findall(r"(?m)^home *= *(.+)", (prefix / "pyvenv.cfg").read_text()):
                yield from (Path(base).parent / part for part in _INSTALLED_PARTS)
