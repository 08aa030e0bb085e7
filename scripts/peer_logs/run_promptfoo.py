"""Two providers, a plain and a chat prompt, a rubric in a file, and a set of assertions."""

import json
import subprocess
import sys
from pathlib import Path

from scene import CHAT, RUNS

Path("chat.json").write_text(json.dumps([CHAT[0], {"role": "user", "content": "{{question}}"}]))
for run in RUNS:
    is_full = run.name == "full"
    Path("rubric.txt").write_text(run.rubric + " It answers {{question}}")
    rubric = {"type": "llm-rubric", "value": "file://rubric.txt", "threshold": run.threshold}
    members = [{"type": "contains", "value": "says"}, {"type": "contains", "value": "GOOD"}]
    config = {
        "providers": [f"openai:chat:{name}" for name in [run.system, *["writer-2"] * is_full]],
        "prompts": [
            "Answer: {{question}}",
            *[{"id": "file://chat.json", "label": "chat"}] * is_full,
        ],
        "defaultTest": {
            "options": {"provider": f"openai:chat:{run.judge}"},
            "assert": [
                rubric | {"metric": "right"},
                {"type": "assert-set", "metric": "form", "threshold": 0.5, "assert": members},
                {"type": "javascript", "value": "output.endsWith('BAD') ? missing() : true"},
            ],
        },
        "tests": [{"vars": {"question": q}, "metadata": {"topic": "maps"}} for q in run.questions],
    }
    Path("config.json").write_text(json.dumps(config))
    outputs = [f"promptfoo_{run.name}.json", *["promptfoo_same.jsonl"] * (run.name == "same")]
    command = [sys.argv[1], "eval", "-c", "config.json", "--no-cache", "--no-table", "-o", *outputs]
    if subprocess.run(command, check=False).returncode not in (0, 100):  # 100: some tests failed.
        sys.exit("promptfoo did not finish.")
