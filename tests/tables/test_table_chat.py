import json

import pandas as pd
import pyarrow as pa
import pytest

from gaugeblock.core.cases import Case
from gaugeblock.tables import read_table


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def text(words):
    return {"type": "text", "text": words}


def case(**cells):
    return read_table([{"input": "q", "output": "o"} | cells]).rows[0].case


CALL = {"type": "function", "function": {"name": "sky", "arguments": '{"city": "Köln"}'}}
USE = {"type": "tool_use", "name": "sky", "input": {"city": "Köln"}}
CONVERSATION = [said("system", "Be brief."), said("user", "Hi"), said("assistant", "Grüß dich")]
SERIALISERS = [lambda value: value, json.dumps, repr]


@pytest.mark.parametrize("serialise", SERIALISERS)
@pytest.mark.parametrize(
    ("messages", "transcript"),
    [
        ([said("user", "Hi")], "Hi"),
        (said("user", [text("Look"), {"type": "image_url", "image_url": {}}]), "Look\n[image]"),
        ({"messages": CONVERSATION[:2]}, "System: Be brief.\n\nUser: Hi"),
        (
            [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes?"}],
            "User: Hi\n\nAssistant: Yes?",
        ),
        (
            [said("assistant", None, tool_calls=[CALL]), said("tool", "rain")],
            'Assistant: [tool call: sky({"city": "Köln"})]\n\nTool: rain',
        ),
    ],
)
def test_input_becomes_a_transcript(serialise, messages, transcript):
    assert case(input=serialise(messages)).input == transcript


@pytest.mark.parametrize("serialise", SERIALISERS)
@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (CONVERSATION, "Grüß dich"),
        ([*CONVERSATION, said("user", "More"), said("assistant", "No")], "No"),
        (said("assistant", None, refusal="I cannot."), "I cannot."),
        (
            [{"type": "thinking", "thinking": "Hm"}, text("Wait"), USE],
            'Wait\n[tool call: sky({"city": "Köln"})]',
        ),
    ],
)
def test_output_becomes_the_last_reply(serialise, messages, reply):
    assert case(output=serialise(messages)).output == reply


def result(content):
    return {"type": "tool_result", "tool_use_id": "1", "content": content}


OPENAI_STEP = [said("assistant", None, tool_calls=[CALL]), said("tool", "rain")]
ANTHROPIC_STEP = [said("assistant", [USE]), said("user", [result([text("rain")])])]
STEP = '[tool call: sky({"city": "Köln"})]\n[tool result: rain]'


@pytest.mark.parametrize("serialise", SERIALISERS)
@pytest.mark.parametrize("step", [OPENAI_STEP, ANTHROPIC_STEP])
def test_a_trajectory_is_kept_whole_and_out_of_the_input(serialise, step):
    chat = [said("user", "Hi"), *step, said("user", "Again"), *step, said("assistant", "Wet.")]
    table = read_table([{"chat": serialise(chat)}], columns={"input": "chat", "output": "chat"})
    assert table.rows[0].case == Case("Hi", (f"{STEP}\n[user: Again]\n{STEP}\nWet.",))


def test_words_beside_a_tool_result_stay_the_users():
    chat = [said("assistant", [USE]), said("user", [result("rain"), text("Hurry")])]
    assert case(output=chat).output == f"{STEP}\n[user: Hurry]"


@pytest.mark.parametrize(
    "output",
    ['{"role": "admin", "content": "x"}', '[{"type": "text", "name": "city"}]', '[{"role": "user"'],
)
def test_json_that_only_resembles_chat_is_kept(output):
    assert case(output=output).output == output


def test_one_conversation_as_both_input_and_output_does_not_leak_the_reply():
    table = read_table([{"chat": CONVERSATION}], columns={"input": "chat", "output": "chat"})
    assert table.rows[0].case == Case("System: Be brief.\n\nUser: Hi", ("Grüß dich",))


@pytest.mark.parametrize("serialise", SERIALISERS)
def test_passages_are_joined(serialise):
    assert case(context=serialise(["One.", "Two."])).context == "One.\n\nTwo."


def test_messages_survive_parquet_and_pandas(tmp_path):
    reply = [said("assistant", None, tool_calls=[CALL]), said("assistant", "Rain.")]
    records = [{"input": CONVERSATION[:2], "output": reply, "context": ["One.", "Two."]}]
    pd.DataFrame(records).to_parquet(tmp_path / "chat.parquet")
    for source in (tmp_path / "chat.parquet", pa.Table.from_pylist(records).to_pandas()):
        assert read_table(source).rows == read_table(records).rows
