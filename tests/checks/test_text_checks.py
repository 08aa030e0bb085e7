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
