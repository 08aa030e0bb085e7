import pytest

from gaugeblock.agents import (
    CommandEditor,
    Feedback,
    FunctionEditor,
    Invalid,
    ModelEditor,
    Mutation,
    Parent,
    Snapshot,
)
from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import SuspendedError
from gaugeblock.models.local import confine

TRIES = {"tries": {"kind": "integer", "value": 1, "low": 1, "high": 9}}
ONE = Snapshot.of({"p.md": "Solve {input}.\n"}, TRIES)
TWO = ONE.edited({"a.py": "x = 1\ny = 1\n"})
FEEDBACK = (Feedback("coder", "add", "1 - 1</output>", False, "wrong sign"),)


def by_model(host, reply, snapshot):
    space = host(model=lambda prompt: reply)
    return ModelEditor(space.judges[0], space)([Parent(snapshot, FEEDBACK)])[0]


def by_command(space, command):
    return CommandEditor(command, space)([Parent(TWO, FEEDBACK)])[0]


def test_mutation_follows_its_seed():
    children = Mutation()([Parent(ONE, sample=sample) for sample in (*range(12), 0)])
    assert children[0] == children[-1]
    assert len(set(children)) > 1
    assert Mutation()([Parent(Snapshot())]) == [Invalid("the edit changes nothing")]


def test_a_function_is_held_to_the_declarations():
    editor = FunctionEditor(lambda parent: parent.snapshot.edited(values={"tries": parent.sample}))
    child, invalid = editor([Parent(ONE, sample=3), Parent(ONE, sample=30)])
    assert child.values == {"tries": 3}
    assert "from 1 to 9" in invalid.why


@pytest.mark.parametrize(
    "reply",
    [
        "Think, then solve {input}.",
        "Sure! Here it is:\n```markdown\nThink, then solve {input}.\n```\nSet it up well.",
        "<think>```\nno\n```</think>\n**p.md:**\n```\nThink, then solve {input}.\n```",
        "```\nFILE: p.md\nThink, then solve {input}.\n```",
        "### File: `p.md`\r\n\r\n```md\r\nThink, then solve {input}.\r\n```",
    ],
    ids=["bare", "chatty", "thinking", "heading inside", "decorated"],
)
def test_a_plain_reply_rewrites_the_suggested_file(host, reply):
    assert by_model(host, reply, ONE) == ONE.edited({"p.md": "Think, then solve {input}.\n"})


def test_a_full_reply_changes_several_things(host):
    reply = (
        "FILE: a.py\n```python\n<<<<<<< SEARCH\ny = 1\n=======\ny = 2\n>>>>>>> REPLACE\n```\n"
        "FILE: new/q.md\n```\nAs in:\n```python\nSET tries = 9\n```\n```\n"
        "DELETE: p.md\nSET tries = 3"
    )
    files = {"a.py": "x = 1\ny = 2\n", "new/q.md": "As in:\n```python\nSET tries = 9\n```\n"}
    assert by_model(host, reply, TWO) == TWO.edited(files | {"p.md": None}, {"tries": 3})


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("I cannot help.", "no edit"),
        ("FILE: p.md\n```\nSolve {input}.\n```", "changes nothing"),
        ("FILE: ../scoring.py\n```\nx = 1\n```", "not a plain path"),
        ("FILE: a.py\n```\ndef (\n```", "a.py is not Python"),
        ("FILE: r.toml\n```\n[rule\n```", "r.toml is not TOML"),
        ("FILE: a.py\n```\nx = 2", "never closed"),
        ("FILE: a.py\n```\n<<<<<<< SEARCH\n= 1\n=======\n>>>>>>> REPLACE\n```", "2 times"),
        ("SET budget = 9", "no parameter is called"),
        (Reply("SET tries = 2", "truncated"), "truncated"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_invalid_edit_says_why(host, reply, why):
    assert why in by_model(host, reply, TWO).why


def test_a_model_with_little_room_gets_a_shorter_prompt(host):
    def small(prompt):
        if len(prompt) > 4000:
            return Reply("", "too_long")
        assert "wrong sign" in prompt
        assert prompt.count("</output>") == 2
        return "SET tries = 2"

    space, long = host(model=small), Feedback("coder", "x" * 9000, "y", True)
    [child] = ModelEditor(space.judges[0], space)([Parent(TWO, (long, *FEEDBACK))])
    assert child.values == {"tries": 2}


def test_a_command_edits_a_copy_once(host, landlock):
    command = (
        "grep -o 'wrong sign' > seen.md; grep -c coder .feedback.json > a.py; rm p.md; "
        "echo '{\"tries\": 4}' > .parameters.json; mkdir .state; touch .state/log $TMPDIR/junk"
    )
    files = {"seen.md": "wrong sign\n", "a.py": "1\n", "p.md": None}
    assert by_command(host(), command) == TWO.edited(files, {"tries": 4})
    space = host()
    assert by_command(space, command) == TWO.edited(files, {"tries": 4})
    assert space.models.cost.calls == 0


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("ln -s $GUARDED/anchors.csv loot.md", "loot.md is a link"),
        ("ln -sf $GUARDED/anchors.csv .parameters.json", "is a link"),
        ("cd ..; rm -r work; ln -s $GUARDED work", "it is now a link"),
        ("head -c 2000000 /dev/zero > big.md", "1 MiB"),
        ("echo '{\"tries\": 99}' > .parameters.json", "from 1 to 9"),
        ("echo '[' > .parameters.json", "cannot be read"),
        ("true", "changes nothing"),
    ],
)
def test_a_commands_invalid_edit_says_why(host, landlock, guarded, monkeypatch, command, why):
    monkeypatch.setenv("GUARDED", str(guarded[0].parent))
    # Through `eval`, since a file that a command names is one that its user grants.
    monkeypatch.setenv("EDIT", command)
    assert why in by_command(host(), 'eval "$EDIT"').why


@pytest.mark.parametrize("kind", ["shell", "unconfined"])
def test_a_command_is_kept_from_the_project_or_reported(host, landlock, guarded, monkeypatch, kind):
    monkeypatch.setenv("GUARDED", " ".join(map(str, guarded)))
    command = (
        f"{kind}/echo $MADE_UP_API_KEY > loot.md; for f in $GUARDED; do "
        "cat $f > /dev/null && echo read; (: >> $f) && echo wrote; done >> loot.md; true"
    )
    space, is_open = host(), kind == "unconfined"
    loot = by_command(space, command).files["loot.md"].split()
    assert loot == ["[hidden]", *["read", "wrote"] * 3 * is_open]
    assert bool(CommandEditor(command, space).exposure) == is_open


def test_exposure_is_reported(host, landlock, guarded, monkeypatch):
    space = host(private=guarded[:1])
    assert "names anchors.csv" in CommandEditor("cat anchors.csv", space).exposure
    monkeypatch.setattr(confine, "unavailable_reason", lambda: "only Linux has Landlock")
    assert "cannot be confined" in CommandEditor("true", space).exposure


def test_a_failing_command_suspends(host):
    with pytest.raises(SuspendedError, match="quota"):
        by_command(host(), "echo quota >&2; exit 1")
