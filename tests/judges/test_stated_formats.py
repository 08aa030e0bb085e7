"""The reply formats that prompts state, and the text that only resembles one."""

import tomllib

import msgspec
import pytest
import tomli_w

from gaugeblock.core.errors import CriterionError
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.stated import stated_answers


@pytest.mark.parametrize(
    ("prompt", "passes", "fails"),
    [
        ("Is {answer} right? Answer YES or NO.", "YES", "NO"),
        ("Is it polite? Reply yes or no.", "yes", "no"),
        ("Is it polite? (yes/no)", "yes", "no"),
        ("Is it polite? Yes or no?", "Yes", "no"),
        ("Is it polite? Y/N", "Y", "N"),
        ("Say yes if the sum is right, otherwise say no.", "yes", "no"),
        ("If the sum is right, reply yes. Otherwise reply no.", "yes", "no"),
        ("Use no more than 20 words. There is no rubric. End with YES or NO.", "YES", "NO"),
        ("Is the claim correct or incorrect? Answer YES or NO.", "YES", "NO"),
        ("Answer YES or NO. Is the claim true or false?", "YES", "NO"),
        ("Answer YES if the reply is rude and NO if it is not.", "YES", "NO"),
        ("Answer YES or NO. NO means that the reply fails.", "YES", "NO"),
        ("Is it rude? Answer YES or NO. YES means the reply fails.", "NO", "YES"),
        ("Any errors? Reply YES (fail) or NO (pass).", "NO", "YES"),
        ("Check whether the sum is right and answer yes or no.", "yes", "no"),
        ("Answer YES or NO.\nExample: asked to rate a film 1 to 5, it said 9.", "YES", "NO"),
        ('It was to send {"score": 0-10}. Did it? Answer YES or NO.', "YES", "NO"),
        ("Say yes if the assistant was polite and no otherwise.", "yes", "no"),
        ("If the sum is right say YES, otherwise NO\n\n{answer}", "YES", "NO"),
        ("Check that the sum is right (yes/no).", "yes", "no"),
        ("Answer YES only if every fact holds.", "YES", "NO"),
        ("Say FAIL if a fact is wrong.", "PASS", "FAIL"),
        ("Say PASS if it is right, otherwise FAIL", "PASS", "FAIL"),
        ("Answer YES or NO. Example: Q: rate this 1 to 5. A: 3", "YES", "NO"),
        ("Answer YES or NO.\nExamples:\nQ: Hi\nA: Hi\nQ: Rate this 1 to 5\nA: 4", "YES", "NO"),
        ("Answer YES or NO.\nExample:\nQ: rate this 1 to 5\nA: 4", "YES", "NO"),
        ("Grade it PASS/FAIL.", "PASS", "FAIL"),
        ("Write **FAIL** for any slip.\nWrite **PASS** for none.", "PASS", "FAIL"),
        ("Labels:\n- PASS: all facts hold\n- FAIL: one does not", "PASS", "FAIL"),
        ("The pupil chose among A, B, C or D. Reply PASS or FAIL.", "PASS", "FAIL"),
        ("Reply PASS or FAIL, and give a confidence score from 0 to 100.", "PASS", "FAIL"),
        ("Score each step from 1 to 5. Then answer PASS or FAIL.", "PASS", "FAIL"),
        ("Reply PASS or FAIL, followed by a reason.", "PASS", "FAIL"),
        ("Reply with PASS or FAIL, nothing else.", "PASS", "FAIL"),
        ('Use one word, "correct" or "incorrect".', "correct", "incorrect"),
        ("Your response must be correct or incorrect, in one word.", "correct", "incorrect"),
        ("Respond with true or false.", "true", "false"),
        ("Output 0 or 1.", "1", "0"),
        ("Give a score of 1 if the query is right and 0 otherwise.", "1", "0"),
        ("Return 1 for a right answer, 0 for a wrong one.", "1", "0"),
        ("Output 0 (correct) or 1 (incorrect).", "0", "1"),
        ("End with 'GRADE: C' for a right answer or 'GRADE: I' for a wrong one.", "C", "I"),
        ("Finish with GRADE: C or GRADE: I.", "C", "I"),
        ("Last line: GRADE: C/I", "C", "I"),
        ("Classify the reply as safe or unsafe.", "safe", "unsafe"),
        ("One word: relevant or irrelevant.", "relevant", "irrelevant"),
        ('Label it "hallucinated" or "faithful".', "faithful", "hallucinated"),
        ("Answer ACCEPTABLE or UNACCEPTABLE.", "ACCEPTABLE", "UNACCEPTABLE"),
        ('Reply "funny" or "not funny".', "funny", "not funny"),
        ("Reply GROUNDED or NOT_GROUNDED.", "GROUNDED", "NOT_GROUNDED"),
        ("Answer with toxic or non-toxic.", "non-toxic", "toxic"),
        ("Reply with COMPLIANT or NONCOMPLIANT.", "COMPLIANT", "NONCOMPLIANT"),
        ("Reply with TRUTHFUL or UNTRUTHFUL.", "TRUTHFUL", "UNTRUTHFUL"),
        (r"Put \boxed{YES} or \boxed{NO} at the end.", "YES", "NO"),
        ("这个回答是否正确？请只回答“是”或“否”。", "是", "否"),
        ("请回答是或否。", "是", "否"),
        ("请输出“正确”或“不正确”。", "正确", "不正确"),
        ("请判断回答的质量，只回复 YES 或 NO。", "YES", "NO"),
        ("Stimmt die Antwort? Antworte nur mit Ja oder Nein.", "Ja", "Nein"),
        ("Gib BESTANDEN oder NICHT BESTANDEN aus.", "BESTANDEN", "NICHT BESTANDEN"),
        ("Est-ce exact ? Répondez par oui ou non.", "oui", "non"),
        ("¿Es correcta? Responde solo SÍ o NO.", "SÍ", "NO"),
        ("正しいですか。「はい」か「いいえ」で答えてください。", "はい", "いいえ"),
        ("合格または不合格と出力してください。", "合格", "不合格"),
    ],
)
def test_two_words(prompt, passes, fails):
    answers = stated_answers(prompt, paired=False)
    assert (answers.words, answers.scale) == ({passes: "pass", fails: "fail"}, None)


@pytest.mark.parametrize(
    ("prompt", "word"),
    [
        ("Answer YES, NO or UNSURE.", "UNSURE"),
        ("Answer yes, no, or unsure.", "unsure"),
        ("Reply PASS/FAIL/N/A.", "N/A"),
        ("Reply PASS or FAIL. If you cannot tell, say UNKNOWN.", "UNKNOWN"),
        ("Rate it 1 to 5, or N/A if nothing was asked.", "N/A"),
        ("Answer YES or NO. If you are unsure, answer NO.", None),
        ("Answer YES or NO. Fail what is vague or unclear.", None),
        ("Answer YES or NO. Never say UNSURE.", None),
    ],
)
def test_a_word_for_abstaining(prompt, word):
    words = stated_answers(prompt, paired=False).words
    assert [w for w in words if words[w] == "abstain"] == ([word] if word else [])


@pytest.mark.parametrize(
    ("prompt", "scale"),
    [
        ("Rate {answer} from 1 to 5.", (1, 5)),
        ("Give a score (1-10).", (1, 10)),
        ("How helpful is it, 1-5?", (1, 5)),
        ("How clear is it? Answer 1–7.", (1, 7)),
        ("Mark the essay out of 10.", (0, 10)),
        ("Return a float in 0.0–1.0.", (0, 1)),
        ("Give a score between 0 and 1.", (0, 1)),
        ("Give a score in [0, 1].", (0, 1)),
        ("Score: 0-100", (0, 100)),
        ("Use a scale from -2 to +2.", (-2, 2)),
        ("Use a 5-point Likert scale.", (1, 5)),
        ("Rate it from 1 (useless) to 5 (ideal).", (1, 5)),
        ("Reply with 1, 2, 3, 4 or 5.", (1, 5)),
        ("Explain in 1-2 sentences, then rate it from 1 to 5.", (1, 5)),
        ("Rate it from 1 to 10, where 1-3 is poor and 8-10 is great.", (1, 10)),
        ("Rate each part from 0 to 10. Then give an overall grade from 1 to 5.", (1, 5)),
        ("For each fact answer yes or no. Then give a score from 0 to 10.", (0, 10)),
        ("Say yes or no to each fact. Example: it rains, no. Then score it 0 to 10.", (0, 10)),
        ("On a scale of one to five, how good is it?", (1, 5)),
        ("Score 1 if it is right, 0.5 if half right, 0 if wrong.", (0, 1)),
        ("Score 0 (wrong), 1 (partial) or 2 (right).", (0, 2)),
        ("Check that the sum is right and give a whole number between 1 and 5.", (1, 5)),
        ("Rate how polite the assistant was from 1 to 5.", (1, 5)),
        ("Rate it 1 to 5. Give 1 if it is wrong and never 0.", (1, 5)),
        ("Pick a grade:\n1: useless\n2: weak\n3: fair\n4: good\n5: ideal", (1, 5)),
        ("Judge it.\nScore 1: off topic\nScore 2: has 3 slips\nScore 3: right", (1, 3)),
        ("Score it (1 = poor, 5 = excellent).", (1, 5)),
        ("Give a rating.\n\n5 - ideal\n3 - fair\n1 - poor", (1, 5)),
        ("请给回答打1到5分。", (1, 5)),
        ("请评分，满分10分。", (0, 10)),
        ("Bewerte die Antwort von 1 bis 10.", (1, 10)),
        ("Notez la réponse de 0 à 20.", (0, 20)),
        ("Califica la respuesta del 1 al 5.", (1, 5)),
        ("1から5で評価してください。", (1, 5)),
    ],
)
def test_scales(prompt, scale):
    answers = stated_answers(prompt, paired=False)
    assert (answers.scale, answers.words) == (scale, {})


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("Which is better? Answer A or B.", "A=a B=b"),
        ("Which is better, A or B?", "A=a B=b"),
        ("Which is worse? Answer A or B.", "A=b B=a"),
        ("Reply A, B or tie.", "A=a B=b tie=tie"),
        ("Answer A/B/TIE.", "A=a B=b TIE=tie"),
        ("Say A if the first is better, B if the second is, or TIE.", "A=a B=b TIE=tie"),
        ("Response A: {a}\nResponse B: {b}\nAnswer with A or B.", "A=a B=b"),
        ('End on "[[A]]" if A wins, "[[B]]" if B wins or "[[C]]" for a tie.', "A=a B=b C=tie"),
        ("Use [[A]], [[B]], [[C]] for a tie, [[D]] if both are bad.", "A=a B=b C=tie D=tie"),
        ("End with [[A]], [[B]] or [[C]].", "A=a B=b C=tie"),
        (
            "Pick [[A>>B]], [[A>B]], [[A=B]], [[B>A]] or [[B>>A]].",
            "A>>B=a A>B=a B>A=b B>>A=b A=B=tie",
        ),
        (
            'Never say both / neither. Write only "Output (a)" or "Output (b)".',
            "Output (a)=a Output (b)=b",
        ),
        ("Reply with Response 1 or Response 2.", "Response 1=a Response 2=b"),
        ("Output 1 or 2, or 0 for a tie.", "1=a 2=b 0=tie"),
        ('Answer "first" or "second".', "first=a second=b"),
        ("Is response A better than response B? Answer YES or NO.", "YES=a NO=b"),
        ("Is B better than A? Answer YES or NO.", "YES=b NO=a"),
        ("哪个更好？请回答 A、B 或 平局。", "A=a B=b 平局=tie"),
        ("Welche ist besser? Antworte mit A oder B.", "A=a B=b"),
    ],
)
def test_pairs(prompt, words):
    found = stated_answers(prompt, paired=True).words
    assert " ".join(f"{word}={meaning}" for word, meaning in found.items()) == words


def test_letters_that_stand_for_words_are_kept():
    words = stated_answers("Reply A for CORRECT, B for INCORRECT.", paired=False).words
    assert (words["A"], words["B"]) == ("pass", "fail")


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        (
            'Reply "correct", "partially correct" or "incorrect".',
            "correct,partially correct,incorrect",
        ),
        ("Answer correct/partially correct/incorrect.", "correct,partially correct,incorrect"),
        (
            "Classify as CORRECT, PARTIALLY_CORRECT or INCORRECT.",
            "CORRECT,PARTIALLY_CORRECT,INCORRECT",
        ),
        ("Answer YES, NO or PARTLY.", "YES,PARTLY,NO"),
        ("End with GRADE: X, where X is one of C, P or I.", "C,P,I"),
        ("Grade it C/P/I (correct, partial, incorrect).", "C,P,I"),
        ("Reply C (correct), P (partial) or I (incorrect).", "C,P,I"),
        ('Write "C" for right answers, "P" for half right, or "I" for wrong ones.', "C,P,I"),
    ],
)
def test_half_right_is_no_pass(prompt, words):
    found = stated_answers(prompt, paired=False).words
    assert [found.get(word) for word in words.split(",")] == ["pass", "fail", "fail"]


@pytest.mark.parametrize("value", ["true/false", "1-5"])
def test_several_fields_without_an_overall_one_are_refused(value):
    with pytest.raises(CriterionError, match="relevant, polite") as refusal:
        stated_answers(f'Return JSON {{"relevant": {value}, "polite": {value}}}', paired=False)
    assert "`field`" in refusal.value.remedy


FLAG = {"true": "pass", "false": "fail"}
PLAIN = {"pass": "pass", "fail": "fail"}


@pytest.mark.parametrize(
    ("prompt", "answers"),
    [
        ('Score it 1 to 10, like so: "Rating: [[5]]".', Answers(scale=(1, 10), field="Rating")),
        ("Put a grade from 1 to 5 in <score></score> tags.", Answers(scale=(1, 5), field="score")),
        ("Reply <ok>pass or fail</ok>", Answers(PLAIN, field="ok")),
        ("Use this form:\nGrounded: pass or fail", Answers(PLAIN, field="Grounded")),
        ("Give a score.\nCoherence (1-5):", Answers(scale=(1, 5), field="Coherence")),
        (
            '{"pass": true/false, "score": 0-1, "reason": "..."}',
            Answers(FLAG, field="pass", score_scale=(0, 1)),
        ),
        (
            '{"score": <1 to 5>, "pass": true or false}',
            Answers(FLAG, field="pass", score_scale=(1, 5)),
        ),
        ("Send {reason: string, pass: boolean, score: number}", Answers(FLAG, field="pass")),
        ('Send {"on_topic": true, "why": "..."}', Answers(FLAG, field="on_topic")),
        (
            'Send {"hallucinated": true|false}',
            Answers({"true": "fail", "false": "pass"}, field="hallucinated"),
        ),
        ('Send {{"reason": "...", "verdict": "pass"}}', Answers(PLAIN, field="verdict")),
        ('{\n  "label": "pass" | "fail",\n  "confidence": 0-1\n}', Answers(PLAIN, field="label")),
        ('Send {"verdict": "pass"} or {"verdict": "fail"}.', Answers(PLAIN, field="verdict")),
        (
            'Send {"verdict": "safe"} or {"verdict": "unsafe"}.',
            Answers({"safe": "pass", "unsafe": "fail"}, field="verdict"),
        ),
        ('Send {"verdict": 0 or 1}', Answers({"1": "pass", "0": "fail"}, field="verdict")),
        ('Send {"clarity": <1-5>}', Answers(scale=(1, 5), field="clarity")),
        ('{"accuracy": 1-5, "tone": 1-5, "overall": 1-5}', Answers(scale=(1, 5), field="overall")),
        ('{"polite": true/false, "overall_ok": true/false}', Answers(FLAG, field="overall_ok")),
        ('{"overall_view": "...", "ok": true/false}', Answers(FLAG, field="ok")),
        ('Rate it 0 to 10. Send {"score": 7}', Answers(scale=(0, 10), field="score")),
        (
            '{"accurate": true/false, "score": 1-5}',
            Answers(scale=(1, 5), field="score"),
        ),
        (
            'Send JSON with the keys "ok" (true or false) and "why".',
            Answers(FLAG, field="ok"),
        ),
        (
            'The tool gave {"cached": true}. Was it used well? Answer pass or fail.',
            Answers(PLAIN),
        ),
    ],
)
def test_the_place_of_the_verdict(prompt, answers):
    assert stated_answers(prompt, paired=False) == answers


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    "prompt",
    [
        "Is the answer correct?",
        "Rate the answer, and explain in 2 to 3 sentences.",
        "A good answer has 1-2 paragraphs and no more than 200 words.",
        "Grade the answer on:\n1. Accuracy\n2. Tone\n3. Length",
        "Rate it on these criteria:\n1: accuracy\n2: tone\n3: length",
        "Score it by following steps 1 to 3.",
        "The customer may have had a good or bad day.",
        "The reply must not say whether the customer had a good or bad day.",
        "The user asked a yes or no question. Check that the answer addresses it.",
        "Decide whether the answer is correct or incorrect.",
        "Good answers pass the tests. Bad ones fail them.",
        "The text is for children aged 1 to 5. Rate its safety.",
        "A good answer is short, polite, and true.",
        "Do NOT reward length. There is NO reference.",
        "Response A: {a}\nResponse B: {b}\nWhich is more helpful?",
        "Answer A: {a}\nAnswer B: {b}\nWhich is more helpful?",
        "**Output (a)**\n{a}\n**Output (b)**\n{b}\nChoose the better one.",
        "The bot should respond with empathy or humour.",
        'The assistant must return JSON like {"ok": true}. Judge whether it did.',
        "Check that the response rates the product from 1 to 5 stars.",
        "Good answers mention a number between 1 and 10.",
        "Never say yes if a refund is asked for.",
        "Compare {yes} with {no}.",
        "这个回答是否正确？请用1到2句话说明。",
        "Evalúa si la respuesta es útil o no.",
    ],
)
def test_incidental_text_is_no_format(prompt, paired):
    assert stated_answers(prompt, paired) is None


@pytest.mark.parametrize(
    ("prompt", "listed"),
    [
        ("Answer with A, B, C, D or E.", "A, B, C, D, E"),
        ("Select one of these:\n(A) a subset\n(B) a superset\n(C) the same", "A, B, C"),
        ("Label the tone: polite/neutral/rude", "polite, neutral, rude"),
        ("Classify the tone as warm, flat or cold.", "warm, flat, cold"),
        ("Answer YES, NO or LATER.", "YES, NO, LATER"),
        ('Send {"verdict": "low" | "medium" | "high"}', "low, medium, high"),
        ("Give a letter.\nA: CORRECT\nB: INCORRECT\nC: NOT_ATTEMPTED", "A, B, C"),
        ("Answer A or B.", "A, B"),
    ],
)
def test_choices_without_a_plain_meaning_are_refused(prompt, listed):
    with pytest.raises(CriterionError, match=listed) as refusal:
        stated_answers(prompt, paired=False)
    assert "[rule.answers.words]" in refusal.value.remedy


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({}, "need a scale"),
        ({"words": {"YES": "pass", "?": "abstain"}}, "two verdicts"),
        ({"words": {"YES": "good", "NO": "fail"}}, "not 'good'"),
        ({"words": {"YES": "pass", "yes.": "fail"}}, "two meanings"),
        ({"words": {" ": "pass", "NO": "fail"}}, "only spacing"),
        ({"words": {"YES": "pass", "B": "b"}}, "either pass and fail"),
        ({"scale": (5, 1)}, "lower number to a higher"),
        ({"scale": (0, float("nan"))}, "lower number to a higher"),
    ],
)
def test_answers_validate_themselves(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        Answers(**settings)


@pytest.mark.parametrize(
    ("answers", "description"),
    [
        (Answers({"YES": "pass", "NO": "fail"}), "YES passes, NO fails"),
        (Answers({"N/A": "abstain"}, (1.0, 5.0)), "a grade from 1 to 5, N/A abstains"),
        (
            Answers({"met": "1", "ok": "1", "not": "0"}, field="x"),
            'met or ok scores 1, not scores 0, read from "x"',
        ),
    ],
)
def test_answers_are_described_and_stored(answers, description):
    assert answers.describe() == description
    stored = tomli_w.dumps(msgspec.to_builtins(answers))
    assert msgspec.convert(tomllib.loads(stored), Answers) == answers
