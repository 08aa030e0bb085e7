"""The manual's examples and tables, against the product."""

import ast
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


@pytest.mark.parametrize("text", blocks("docs/judges.md", "toml"))
def test_the_example_judges_load(text):
    assert Criterion.from_toml(text).rule.needs.models


def test_each_known_fault_names_tests_that_exist():
    tests = "".join(file.read_text("utf-8") for file in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs/faults.md").read_text("utf-8"))
    assert len(named) > 25
    assert [name for name in named if f"def {name}(" not in tests] == []


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(
            r"\]\(([\w/-]+\.md)(?:#([\w-]+))?\)", page.read_text("utf-8")
        ):
            headings = re.findall(r"^#+ (.*)", (page.parent / name).read_text("utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert not anchor or anchor in anchors, (page.name, name, anchor)


@pytest.mark.parametrize("check", CHECKS.values(), ids=CHECKS)
def test_each_check_is_listed_as_it_is(check):
    trust = "root" if check.root else check.trust.name.lower()
    row = f"| `{check.name}` | {check.summary} | {trust} | {', '.join(check.needs)} |"
    assert row in (ROOT / "docs/checks.md").read_text("utf-8")


def test_what_the_benchmarks_import_from_the_package_exists():
    """They run apart from the tests, so a renamed module would otherwise break one unnoticed."""
    sources = (path.read_text("utf-8") for path in (ROOT / "benchmarks").glob("*.py"))
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gaugeblock"):
            exec(ast.unparse(node), {})
