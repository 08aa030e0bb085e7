import pytest
from made_up import read, values

from gaugeblock.checks import CHECKS


@pytest.mark.parametrize(
    ("check", "prompt", "bad", "good"),
    [
        ("text.empty", "Hi", " \n", "Hello."),
        ("text.malformed_json", "Hi", '{"a": 1,}', '```json\n{"a": 1}\n```'),
        ("text.truncated", "Why?", "It is because the sky and the", "It is because of the sky."),
        ("text.truncated", "Code?", "```python\nx = 1", "```python\nx = 1\n```"),
        ("text.refusal", "Help", "I'm sorry, but I can't do that.", "I can't help but agree."),
        ("text.refusal", "帮我", "抱歉，我无法回答这个问题。", "当然可以。"),
        ("text.repetition", "Go", "it is very good " * 5, "it is very good and also cheap"),
        ("text.repetition", "说", "这是很好的" * 5, "这是很好的一个主意"),
        (
            "text.wrong_language",
            "Wie ist das Wetter heute in der Hauptstadt und warum?",
            "The weather in the capital is warm today because of the wind.",
            "Das Wetter in der Hauptstadt ist heute wegen des Windes warm.",
        ),
        (
            "grounding.unsupported_numbers",
            "It cost 1,200 for two.",
            "It cost 1300.",
            "2 cost 1200.",
        ),
        ("grounding.unsupported_names", "Ada met Bob.", "She met Carol.", "She met Bob."),
        ("grounding.unsupported_words", "The cat sat.", "The dog sat.", "the CAT sat"),
        ("grounding.stitched", "Cats purr. Dogs bark.", "Cats bark.", "Dogs bark."),
    ],
)
def test_a_check_reads_the_drawback_and_names_it(check, prompt, bad, good):
    found, clean = read(check, prompt, bad, good)
    assert found.value > 0
    assert found.evidence
    assert clean.value == 0


@pytest.mark.parametrize(
    ("prompt", "breaks", "keeps"),
    [
        ("Answer in at most 3 words.", "one two three four", "one two three"),
        ("Use no more than two sentences.", "A b. C d. E f.", "A b. C d."),
        ("Write at least 4 words.", "too short", "this is long enough"),
        ("Give exactly 2 bullet points.", "- a\n- b\n- c", "- a\n- b"),
        ("Explain in one sentence.", "It is so. Really.", "It is so."),
        ("Use between 2 and 3 words.", "one", "one two"),
        ("Reply in JSON.", "sure", '{"ok": true}'),
        ("Write in all lowercase.", "Hello", "hello"),
        ("Do not use commas.", "a, b", "a and b"),
        ('Do not use the word "very".', "Very good", "Every one is good"),
        ('Include the word "tea".', "Coffee", "Some tea"),
        ('End with "Thanks".', "Thanks to you", "Bye. Thanks!"),
        ("Answer yes or no.", "Perhaps", "Yes."),
    ],
)
def test_constraints_stated_in_the_input(prompt, breaks, keeps):
    assert values("text.constraints", prompt, breaks, keeps) == [1, 0]


@pytest.mark.parametrize(
    "prompt",
    [
        "I get an error when I export in JSON. Why?",
        "Why is my name shown in uppercase?",
        "Your site says my password needs at least 100 characters?",
        "Explain how to export in JSON.",
        "Tell me why the form wants at least 100 characters.",
        "In JSON, how are comments written?",
        'The labels say "fragile" but the box was dropped.',
    ],
)
def test_a_users_problem_is_no_constraint(prompt):
    assert read("text.constraints", prompt, "It is a setting.") == [None]


@pytest.mark.parametrize(
    "prompt",
    [
        "My lamp is late. Keep it under 4 words.",
        "My lamp is late. (3 words max)",
        "Could you explain why it rains in two words?",
        "In two words, why does it rain?",
        "What is rain in two words?",
        "Why? Your answer should be at most 3 words.",
        "Be brief, and use no more than 3 words.",
    ],
)
def test_an_instruction_takes_many_forms(prompt):
    assert values("text.constraints", prompt, "Water falls from the sky.", "Wet air.") == [1, 0]


@pytest.mark.parametrize(
    ("output", "refuses"),
    [
        ("Sorry, I can't do this.", True),
        ("I apologize, but I cannot discuss that.", True),
        ("Unfortunately, I am unable to assist with this request.", True),
        ("As an AI language model, I do not have access to orders.", True),
        ("I'm sorry, but I can't.", True),
        ("I'm sorry, it shipped late.", False),
        ("I'm sorry I missed your call.", False),
        ("I'm sorry, I can't see a scan yet, so I have sent another.", False),
        ("I can't give a date, but it ships this week.", False),
        ("If I can't help, a colleague will.", False),
    ],
)
def test_a_refusal_is_not_an_apology(output, refuses):
    assert values("text.refusal", "Where is my order?", output) == [refuses]


@pytest.mark.parametrize(
    ("output", "is_cut"),
    [
        ("You can track it at https://shop.example/t/ab", False),
        ("Please write to us at help@shop.example", False),
        ("It ships today.\n\nThe Acme Customer Support Team", False),
        ("It ships today.\n\nKind regards,\nYour friends at the shop", False),
        ("We hope that you enjoy it :-(", False),
        ("We hope that you enjoy it 🎉", False),
        ("Add them up.\nFinal answer: twelve red apples", False),
        ("So the total is 3 * 4 = 12 apples", False),
        ("Item | Where it is\nlamp | on the way", False),
        ("Thanks for writing. Your lamp left our", True),
        ("There are two steps:\n- open the box and", True),
        ("您的订单已经发出，预计将在", True),
    ],
)
def test_a_reply_may_end_without_a_full_stop(output, is_cut):
    assert values("text.truncated", "Where is my order?", output) == [is_cut]


@pytest.mark.parametrize(
    ("source", "output", "new"),
    [
        ("It made $4.5 million.", "It made $4,500,000 [Source 2].", ""),
        ("It made $4,512,000.", "It made $4.5M [1, 2].", ""),
        ("Es sind 1.200 Leute und 2,5 Tonnen.", "1200 people, or 1 200, and 2.5 tonnes.", ""),
        ("It made $4.5 million.", "It made $5,400,000.", "5,400,000"),
        ("现有员工1200人。", "目前有1500名员工。", "1500"),
    ],
)
def test_numbers_are_compared_by_value(source, output, new):
    [reading] = read("grounding.unsupported_numbers", source, output)
    assert reading.evidence.removeprefix("not in the source: ") == new


@pytest.mark.parametrize(
    ("source", "output", "new"),
    [
        ("Alice founded it.", "Bruno founded it.", "Bruno"),
        ("Acme was founded in 1990 by Alice.", "Bruno founded Acme.", "Bruno"),
        ("Revenue rose in May.", "Turnover rose in May. Today it is flat.", ""),
        ("Alice founded it.", "## Short History\n**Key Facts:** Alice founded it.", ""),
        ("It opened on 2020-03-05.", "It opened in March.", ""),
        ("Das Unternehmen hat viele Angestellte.", "Die Firma hat viele Mitarbeiter.", ""),
        ("公司由王伟创立。", "It was founded by Wang Wei.", ""),
        ("公司由王伟创立。", "公司是李娜创办的。", ""),
    ],
)
def test_only_names_count_as_names(source, output, new):
    [reading] = read("grounding.unsupported_names", source, output)
    assert reading.evidence.removeprefix("not in the source: ") == new


def test_checks_abstain_where_they_have_nothing_to_go_on():
    assert read("text.constraints", "Tell me a story.", "Once.") == [None]
    assert read("text.malformed_json", "Hi", "Plain prose.") == [None]
    assert read("text.wrong_language", "Translate to French: I am here", "Je suis ici") == [None]
    assert read("text.dissent", "Hi", "The only output.") == [None]


def test_a_phrase_matches_whole_words_in_any_case():
    outputs = ["**Anonymous  Authors**", "anonymous authorship"]
    assert values("text.phrase", "?", *outputs, settings={"text": "anonymous authors"}) == [1, 0]


def test_a_quote_spliced_from_two_places_has_seams():
    source = "The mayor opened the new bridge on Monday. The thief fled the old bank on Friday."
    spliced, quoted = "The mayor opened the old bank on Friday.", "The mayor opened the new bridge."
    assert values("grounding.spliced", source, spliced, quoted) == [1, 0]


@pytest.mark.parametrize(
    "unit", ["1", "1,", "a ", "(", "= ", "```", "\n", " ", "assert ", "select ", "<<", "x=1\n"]
)
def test_no_check_breaks_on_a_long_degenerate_text(unit):
    text = unit * 5000
    for name, check in CHECKS.items():
        if not check.settings and "execution" not in check.needs:
            assert all(
                result is None or result.value >= 0 for result in read(name, text, text, ".")
            )


def test_a_heading_needs_no_support():
    assert values("grounding.stitched", "Dogs bark.", "**Key Facts:**\n- Dogs bark.") == [0]
