"""Remake one tool's logs in tests/tables/logs, by running it against a mock. Needs Linux.

    python scripts/peer_logs/make.py inspect|deepeval|mlflow PYTHON_THAT_HAS_IT
    python scripts/peer_logs/make.py promptfoo PROMPTFOO_PROGRAM

The tool runs with its telemetry off, in a network namespace that has only loopback.
"""

import os
import subprocess
import sys
import tempfile
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from scene import Mock
from trim import trim

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parents[1] / "tests" / "tables" / "logs"
PORT = 8765
SETTINGS = {
    **dict.fromkeys(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE", "MOCK_BASE_URL"), f"http://127.0.0.1:{PORT}/v1"
    ),
    **dict.fromkeys(("OPENAI_API_KEY", "MOCK_API_KEY"), "unused"),
    "DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_GENAI_EVAL_MAX_WORKERS": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}


def make(tool: str, program: str) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    script = HERE / f"run_{tool}.py"
    command = [sys.executable, script, program] if tool == "promptfoo" else [program, script]
    with tempfile.TemporaryDirectory() as folder:
        settings = SETTINGS | {"HOME": folder, "PATH": os.environ["PATH"]}
        subprocess.run(command, cwd=folder, env=settings, check=True)
        for log in Path(folder).glob(f"{tool}_*"):
            trim(log, FIXTURES / log.name)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [tool, program, "--isolated"]:
            make(tool, str(Path(program).absolute()))
        case [_, _]:
            inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv]
            os.execvp("unshare", ["unshare", "--map-root-user", "--net", *inside, "--isolated"])
        case _:
            sys.exit(__doc__)
