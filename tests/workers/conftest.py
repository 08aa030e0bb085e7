import pytest

from gaugeblock.checks import ahead
from gaugeblock.engine import workers


@pytest.fixture(autouse=True)
def small_work_counts_as_large(monkeypatch):
    monkeypatch.setattr(workers, "_workers_worth", lambda *_: 2)
    monkeypatch.setattr(ahead, "_OUTPUTS_IN_A_SHARD", 20)
