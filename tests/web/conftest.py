import pytest
from made_up import judged_rows, unlabelled


@pytest.fixture
def truth(project):
    """The label for each input, in a project where c2 is better than v1, but undecided."""
    judges = {"old": 0.6, "new": 0.95, "third": 0.7}
    pool = [
        row | {"id": f"SECRET{row['id']}", "system": "SECRET", "source": "SECRET.csv"}
        for row in judged_rows(300, 1, 30, **judges)
    ]
    project.add(judged_rows(30, **judges), unlabelled(pool))
    project.challenge("column:old")
    project.challenge("column:new")
    return {row["input"]: row["label"] for row in pool}
