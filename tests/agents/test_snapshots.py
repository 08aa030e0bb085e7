import os
from random import Random

import msgspec
import pytest

from gaugeblock.agents import Snapshot
from gaugeblock.core.errors import InputError

DECLARED = {
    "bar": {"kind": "number", "value": 0.5, "low": 0, "high": 1},
    "rate": {"kind": "number", "value": 0.01, "low": 1e-4, "high": 1, "log": True},
    "tries": {"kind": "integer", "value": 1, "low": 1, "high": 4},
    "heat": {"kind": "choice", "value": 0.5, "options": [0.5, 1.0]},
    "checks": {"kind": "subset", "value": ["a"], "options": ["a", "b", "c"], "most": 2},
    "turns": {"kind": "order", "value": [1, 2, 3]},
}


def test_a_snapshot_survives_storage_and_a_folder(tmp_path):
    snapshot = Snapshot.of({"b/é.md": "one\r\ntwo", "a.py": ""}, DECLARED)
    stored = msgspec.json.decode(msgspec.json.encode(snapshot), type=Snapshot)
    snapshot.write(tmp_path / "copy")
    (tmp_path / "copy/.env").write_text("KEY=1")
    assert snapshot == stored == Snapshot.read(tmp_path / "copy", DECLARED)
    assert snapshot.hash == stored.hash != snapshot.edited(values={"tries": 2}).hash


def test_nothing_handed_in_or_out_can_change_it():
    turns = [3, 2, 1]
    snapshot = Snapshot.of({"a.md": "x"}, DECLARED).edited(values={"turns": turns})
    turns.clear()
    snapshot.values["turns"].clear()
    with pytest.raises(TypeError):
        snapshot.files["a.md"] = "y"
    assert snapshot.values["turns"] == [3, 2, 1]


@pytest.mark.parametrize(
    "path", ["../x", "/x", "a/../../x", "a//b", "", ".git/config", "C:x", "a\\b", "A.md", "a.md/b"]
)
def test_a_path_must_be_plain_and_inside(path):
    with pytest.raises(ValueError, match=r"plain path|in case|both a file"):
        Snapshot.of({"a.md": "x"}).edited({path: "x"})
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"texts": [["a.md", "x"], [path, "x"]]}, Snapshot)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        pytest.param(lambda p: p.symlink_to(p.parents[1] / "outside"), "is a link", id="link"),
        pytest.param(lambda p: p.symlink_to(p.parents[1]), "is a link", id="linked folder"),
        pytest.param(os.mkfifo, "not a file", id="pipe"),
        pytest.param(lambda p: p.write_bytes(b"\xff\xfe"), "not UTF-8", id="binary"),
        pytest.param(lambda p: p.write_text("x" * (2**20 + 1)), "1 MiB", id="large"),
    ],
)
def test_a_folder_holds_only_a_little_text(tmp_path, make, said):
    (tmp_path / "outside").write_text("private")
    (tmp_path / "agent").mkdir()
    make(tmp_path / "agent/odd")
    with pytest.raises(InputError, match=f"odd .*{said}"):
        Snapshot.read(tmp_path / "agent")


def test_an_edit_is_held_to_the_same_size():
    with pytest.raises(ValueError, match="200 files"):
        Snapshot().edited({f"{number}.md": "" for number in range(201)})


def test_the_diff_shows_values_then_files():
    parent = Snapshot.of({"a.md": "one\ntwo\n", "gone.md": "x"}, DECLARED)
    child = parent.edited({"a.md": "one\n2\n", "gone.md": None}, {"heat": 1})
    assert parent.diff(child).splitlines() == [
        "heat: 0.5 -> 1.0",
        *("--- a/a.md", "+++ b/a.md", "@@ -1,2 +1,2 @@", " one", "-two", "+2"),
        *("--- a/gone.md", "+++ /dev/null", "@@ -1 +0,0 @@", "-x"),
    ]


@pytest.mark.parametrize(
    "values",
    [
        *({"bar": 1.5}, {"bar": float("nan")}, {"tries": 1.5}, {"heat": 0.7}, {"unknown": 1}),
        *({"checks": []}, {"checks": ["a", "a"]}, {"checks": ["a", "b", "c"]}, {"turns": [1, 2]}),
    ],
    ids=str,
)
def test_a_value_stays_within_its_declaration(values):
    with pytest.raises(ValueError, match=next(iter(values))):
        Snapshot.of({}, DECLARED).edited(values=values)


def test_a_bad_declaration_says_what_is_allowed():
    with pytest.raises(InputError, match="tries is not valid: 9 is not a whole number from 1 to 4"):
        Snapshot.of({}, {"tries": DECLARED["tries"] | {"value": 9}})


def test_mutation_always_moves_and_reaches_every_value():
    snapshot, chance = Snapshot.of({}, DECLARED), Random(0)
    seen = {name: set() for name in DECLARED}
    for _ in range(600):
        parent, snapshot = snapshot, snapshot.mutated(chance)
        assert snapshot.hash != parent.hash
        for name, value in snapshot.values.items():
            seen[name].add(str(value))
    assert [len(seen[name]) for name in ("tries", "heat", "checks", "turns")] == [4, 2, 6, 6]
    assert {"0.0", "1.0"} < seen["bar"]
    assert min(map(float, seen["rate"])) < 1e-3 < 0.1 < max(map(float, seen["rate"]))
