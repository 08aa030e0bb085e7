import pytest

from gaugeblock.sandbox import Job, Limits, Sandbox, unavailable_reason


@pytest.fixture(scope="session")
def confinement():
    if reason := unavailable_reason():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def sandbox(confinement):
    with Sandbox(workers=2) as sandbox:
        yield sandbox


@pytest.fixture
def run(sandbox):
    def run(source, *calls, readable=(), **limits):
        [result] = sandbox.run([Job(source, calls, readable, Limits(**limits))])
        return result

    return run
