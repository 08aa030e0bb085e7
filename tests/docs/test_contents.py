"""The manual's links and tables, against the product."""

import ast
import re

import pytest
from manual import PAGES, ROOT, prose, read

import gaugeblock as gb
from gaugeblock.checks import CHECKS
from gaugeblock.cli.commands import COMMANDS
from gaugeblock.cli.options import EVERY_COMMAND, JUDGING
from gaugeblock.engine.coevolve.config import _SHAPES
from gaugeblock.methods import METHODS

REFERENCE = read("docs/reference/commands.md")


def links(page):
    """Each link within the repository, as the file that it leads to and the anchor there."""
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, "examples/README.md"])
def test_links_lead_somewhere(page):
    assert [
        (path.name, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ] == []


def test_the_contents_list_every_page():
    listed = {path for path, _ in links("docs/README.md")}
    assert [page for page in PAGES if ROOT / page not in listed and "README" not in page] == []


def test_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    named = {page for source in sources for page in re.findall(r"docs/[\w/-]+\.md", read(source))}
    assert named
    assert named - set(PAGES) == set()


@pytest.mark.parametrize("method", sorted({*METHODS, *_SHAPES}))
def test_each_method_has_a_page(method):
    assert f"docs/methods/{method}.md" in PAGES


def options(arguments):
    """The first long name of each."""
    named = ([name for name in one.names if name.startswith("--")] for one in arguments)
    return {names[0] for names in named if names}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_names_each_command_with_its_options(command):
    [row] = re.findall(rf"^\| `{command}[ `].*", REFERENCE, re.M)
    assert set(re.findall(r"--\w[\w-]*", row)) == options(COMMANDS[command].arguments)


def test_the_reference_names_the_shared_options():
    section = REFERENCE.partition("## Shared options")[2].partition("\n## ")[0]
    assert set(re.findall(r"--\w[\w-]*", section)) == options([*EVERY_COMMAND, *JUDGING])


def test_the_reference_names_each_public_name():
    assert [name for name in gb.__all__ if not re.search(rf"`gb\.{name}\b", REFERENCE)] == []


def test_the_architecture_names_each_layer():
    layers = {path.stem for path in ROOT.glob("src/gaugeblock/[!_]*") if path.suffix != ".typed"}
    page = read("docs/reference/architecture.md")
    assert [layer for layer in layers if f"`{layer}`" not in page] == []


def test_the_figures_name_each_benchmark_and_no_other():
    named = re.findall(r"(?:run bench |benchmarks/)(\w+)", read("docs/figures.md"))
    scripts = [path for path in ROOT.glob("benchmarks/*.py") if "__main__" in read(path)]
    assert set(named) == {path.stem for path in scripts}


@pytest.mark.parametrize("check", CHECKS.values(), ids=CHECKS)
def test_each_check_is_listed_as_it_is(check):
    trust = "root" if check.root else check.trust.name.lower()
    row = f"| `{check.name}` | {check.summary} | {trust} | {', '.join(check.needs)} |"
    assert row in read("docs/reference/checks.md")


def test_each_known_fault_names_tests_that_exist():
    tests = "".join(map(read, (ROOT / "tests").rglob("test_*.py")))
    named = re.findall(r"`(test_\w+)`", read("tests/known-faults.md"))
    assert len(named) > 25
    assert [name for name in named if f"def {name}(" not in tests] == []


def test_what_the_benchmarks_import_from_the_package_exists():
    """They run apart from the tests, so a renamed module would otherwise break one unnoticed."""
    sources = map(read, (ROOT / "benchmarks").glob("*.py"))
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gaugeblock"):
            exec(ast.unparse(node), {})
