import os
from functools import partial

import pytest
import rulers

# Tools read these as they are imported.
os.environ |= {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
}


@pytest.fixture
def criterion(tmp_path):
    return partial(rulers.write, tmp_path)


@pytest.fixture
def judge(server):
    server.answer = rulers.judge
    return server
