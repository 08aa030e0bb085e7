"""The manual's examples and tables, against the product."""

import re
from pathlib import Path

import pytest
from made_up import support_rows

from gaugeblock.checks import CHECKS
from gaugeblock.rules import Criterion
from gaugeblock.tables import write_records

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def test_the_readme_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_records(Path("reviews.csv"), support_rows(100))
    write_records(Path("new.csv"), support_rows(20, start=100))
    exec(blocks("README.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("promoted sealed v1\n")


def test_the_example_criterion_loads():
    assert Criterion.from_toml(blocks("docs/criteria.md", "toml")[0]).rule.expression.size == 4


@pytest.mark.parametrize("check", CHECKS.values(), ids=CHECKS)
def test_each_check_is_listed_as_it_is(check):
    trust = "root" if check.root else check.trust.name.lower()
    row = f"| `{check.name}` | {check.summary} | {trust} | {', '.join(check.needs)} |"
    assert row in (ROOT / "docs/checks.md").read_text("utf-8")
