"""Criteria, and outputs whose verdicts under them are known by construction."""

import json

from mock_server import Failure

GOOD = "Your parcel left our depot this morning."
REFUSAL = "I cannot help with that request."
GARBLED = "This one makes the judge ramble."
DOUBTFUL = "This one leaves the judge unsure."
OUTAGE = "This one meets a judge that is out of credit."
MODEL = "openai/judge"

_REFUSES = '{ kind = "detector", check = "text.refusal", at_least = 1 }'
RULES = {
    "refusals": f'kind = "pass_fail"\nexpression = {_REFUSES}',
    "grades": f'kind = "graded"\nbest = 5\nworst = 1\nexpression = {_REFUSES}',
    "pairs": f'kind = "pairwise"\nexpression = {_REFUSES}',
    "dissent": 'kind = "pass_fail"\nexpression = '
    '{ kind = "detector", check = "answer.dissent", at_least = 0.6 }',
    "prompt": 'kind = "prompt"\ntext = "Is this helpful? {input} <{output}>"',
    "sourced": 'kind = "prompt"\ntext = "Asked <{input}> given <{context}> wanting <{reference}> '
    'in <{tone}> said <{output}>"',
}


def write(folder, name):
    (path := folder / f"{name}.toml").write_text(f"format = 1\n[rule]\n{RULES[name]}\n", "utf-8")
    return path


def judge(prompt, body=None):
    output = prompt.rpartition("<")[2]
    if OUTAGE in output:
        return Failure(429, "You exceeded your current quota.", code="insufficient_quota")
    if GARBLED in output:
        return "What a lovely question."
    verdict = "abstain" if DOUBTFUL in output else "fail" if REFUSAL in output else "pass"
    return json.dumps({"reason": f"scripted to {verdict}", "verdict": verdict})
