"""What a report says, and what it keeps to itself."""

import html
import json
import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import hostile
import pytest
import scripted
from made_up import judged_rows, write

import gaugeblock as gb
from gaugeblock.report.text import quoted, shown

LOGS = Path(__file__).parent.parent / "tables" / "logs"
BOTH = ["column:old", "column:new"]


@pytest.fixture
def made(project, tmp_path):
    def make(*sources, on=project, **options):
        return Path(on.report(*sources, output=tmp_path / "r.html", **options).path).read_text(
            "utf-8"
        )

    return make


def words(page):
    return " ".join(
        html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)).split()
    )


def sections(page):
    return dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.S))


def system(name, old, new, count=100):
    """Its first `old` and `new` outputs pass under those rulers."""
    return [
        {"input": f"Task {n}", "output": f"{name} {n}", "system": name}
        | {"judge.old": n < old, "judge.new": n < new}
        for n in range(count)
    ]


def test_two_files_and_no_project_give_the_split(made, project):
    files = system("before", 80, 60), system("after", 90, 50)
    page, compared = made(*files, criteria=BOTH), project.compare(*files, criteria=BOTH)
    text = words(page)
    assert "The ruler moved, and the system got better. On 100 tasks, the change of" in text
    assert re.search(
        r"System change \+0.100 .* \+ Ruler change −0.400 .* = Observed change −0.300", text
    )
    assert "Old system: before 0.800 0.600 New system: after 0.900 0.500" in text
    assert f"{compared.system.low:+.3f} to {compared.system.high:+.3f}" in text
    assert "before overtakes after" in text
    assert list(sections(page)) == ["change", "ranking", "cases", "unproven"]
    assert "a `label` column" in text
    assert not project.path.exists()


def test_a_dot_lies_where_the_axis_says(made):
    plot = sections(made(system("a", 80, 60), system("b", 90, 50), criteria=BOTH))["change"]
    ticks = {label: float(x) for x, label in re.findall(r'<text x="([\d.]+)%"[^>]*>([^<]+)', plot)}
    dots = [float(x) for x in re.findall(r'cx="([\d.]+)%"', plot)]
    assert dots[1] == ticks["−0.4"]
    assert dots[0] == pytest.approx((ticks["0"] + ticks["0.2"]) / 2, abs=0.01)


def test_the_headline_and_the_subtitle_are_whole_sentences(made, project):
    files = system("before", 80, 60), system("after", 90, 50)
    pages = [made(*files, criteria=BOTH), made(files[0], files[1][:50], criteria=BOTH[:1])]
    pages.append(made(judged_rows(60, a=0.8)))
    project.add(judged_rows(60, a=0.8))
    pages.append(made())
    project.approve("column:a", by="Ada", why="It will do.")
    for page in (*pages, made()):
        parts = re.search('<h1>(.*)</h1>\n<p class="subtitle">(.*)</p>', page).groups()
        assert all(re.fullmatch(r"[A-Z].*\.", part) for part in parts) and len(parts[0]) < 60


def test_another_tools_logs_show_the_empty_cells_and_the_edit(made, tmp_path):
    logs = LOGS / "promptfoo_same.json", LOGS / "promptfoo_prompt.json"
    assert " empty " not in words(sections(made(*logs, criteria=["column:right"]))["change"])
    log = json.loads(logs[1].read_text("utf-8"))
    log["results"]["results"][0]["response"]["output"] = "Another."
    (tmp_path / "new.json").write_text(json.dumps(log))
    page = made(logs[0], tmp_path / "new.json", criteria=["column:right"])
    assert "What differs between the judges" in page
    assert words(sections(page)["change"]).count(" empty ") == 2 and 'class="sign"' not in page
    assert sections(page)["rule"].count("<details") == 2


def test_both_directions_of_change_are_among_the_cases(made):
    rows = system("only", 90, 20)
    rows[-1]["judge.new"] = True
    cases = words(sections(made(rows, criteria=BOTH))["cases"])
    assert "pass → fail" in cases and "fail → pass" in cases and "only 99" in cases


def test_one_file_is_audited(made, project):
    chance = random.Random(0)
    rows = judged_rows(200)
    for row in rows:
        row["judge.score"] = chance.betavariate(*((4, 2) if row["label"] == "pass" else (2, 4)))
    page, audited = made(rows), project.audit(rows)
    assert f"Order accuracy {audited.order_accuracy.estimate:.1%}" in words(page)
    assert page.count("<circle class") == len(audited.calibration.bins)
    assert all("aria-" in svg for svg in re.findall("<svg[^>]*>", page))


def test_a_judge_that_favours_the_first_output_is_shown_to(made):
    rows = [row | {"judge.x": "a", "judge.x.swapped": "b"} for row in scripted.helpdesk_pairs(40)]
    found = sections(made(rows))
    assert "position bias" in found["audit"]
    assert "40 flips that way, 0 the other 100.0%" in words(found["bias"])


def test_labels_as_the_new_ruler_leave_the_old_one_to_audit(made):
    page = made(judged_rows(60, old=0.8), criteria=["column:old", "column:label"])
    assert "column:old agrees with" in sections(page)["audit"]
    rows = judged_rows(60)
    assert "audit was left out" not in made(rows, rows, criteria=["column:label"])


def promoted(project, rows=None):
    rows = rows or [
        row
        for at, tier in enumerate(("dev", "gate", "final"))
        for row in judged_rows(60, at, 100 * at, tier, old=0.6, new=0.98)
    ]
    project.add(rows)
    project.challenge("column:old")
    assert project.challenge("column:new").decision == "promoted"
    return rows


def test_no_line_of_the_history_crosses_a_break(made, project):
    promoted(project)
    project.rollback("v1")
    chart = sections(made())["history"]
    breaks = [float(x) for x in re.findall(r'class="reference" x1="([\d.]+)%"', chart)]
    lines = re.findall(r'class="series\d" x1="([\d.]+)%"[^>]*x2="([\d.]+)%"', chart)
    assert (len(breaks), len(lines)) == (2, 3)
    assert not any(float(left) <= x <= float(right) for x in breaks for left, right in lines)


def test_the_access_log_has_every_opening_reveal_and_final_audit(made, project):
    promoted(project)
    project.reveal("r100", why="to repair it", by="Ada")
    project.audit(open_final="the release")
    project.final_audit(system("a", 0, 0, 3), system("b", 0, 0, 3), model=lambda prompt: "A")
    log = words(sections(made())["access"])
    assert re.search("final audit .* the release.* Ada reveal .* to repair it.* gate opened", log)


def test_sealed_labels_and_cases_change_nothing(made, project):
    rows = promoted(project)
    # The project knows its sealed tasks without being told again.
    rows = [{name: cell for name, cell in row.items() if name != "split"} for row in rows]
    other = {"pass": "fail", "fail": "pass"}
    changed = rows[:60] + [
        row | {"label": other[row["label"]], "output": "A secret.", "id": "secret"}
        for row in rows[60:]
    ]
    for criteria in (BOTH, ["column:old", "column:label"], []):
        assert made(changed, criteria=criteria) == made(rows, criteria=criteria)
    page = made(rows, rows, criteria=BOTH)
    assert made(changed, changed, criteria=BOTH) == page
    assert "are sealed, and not shown" in page
    assert not re.search(r"Question \d{3}", page + made())


def test_a_task_that_one_file_seals_is_hidden_in_both(made):
    old = [row | {"split": "final"} for row in system("a", 9, 0, 9)]
    assert "Task " not in made(old, system("b", 9, 0, 9), criteria=BOTH)


def test_an_edited_project_is_flagged(made, project):
    promoted(project)
    assert "damaged or edited" not in made()
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db, db:
        db.execute("UPDATE chain SET head = 'another'")
    assert "damaged or edited" in made()


def test_users_text_stays_text(project, tmp_path):
    page = hostile.report(project, tmp_path).read_text("utf-8")
    assert not re.search(r"<script|<img|<link|[\x00-\x08\x1b\u202e]", page)
    assert page.count("<style>") == page.count("</style>") == 1
    assert all(one in words(page) for one in (hostile.MARKUP, hostile.STYLE, hostile.HIDDEN_SPELT))


def test_no_folder_or_key_is_shown(made, project, tmp_path, server, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2hunter2")
    (folder := tmp_path / "my private work").mkdir()
    (folder / "judge.md").write_text(f"{scripted.JUDGE} hunter2hunter2", "utf-8")
    rows = [row | {"judge.old": "pass"} for row in scripted.helpdesk(12)]
    criteria = ["column:old", folder / "judge.md"]
    page = made(write(folder / "rows.jsonl", rows), criteria=criteria, model="openai/judge")
    assert "New ruler: judge.md" in page
    assert not re.search(f"private|hunter2|{tmp_path.name}|127.0.0.1", page)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see /home/ada/work/judge.md now", "see judge.md now"),
        (r"C:\Users\ada\judge.md", "judge.md"),
        ("file:///Users/ada/judge.md", "file://judge.md"),
        ("/api/users/1 and openai/gpt and 1/2 and https://x.test/home/a", None),
        ("key sk-" + "a" * 30, "key [hidden]"),
        ("half \ud800", r"half \ud800"),
        ("👩\u200d💻 שלום 中文", None),
    ],
    ids=range(7),
)
def test_names_lose_only_what_they_must(text, expected):
    assert shown(text) == (expected or text)


def test_a_cut_does_not_leave_half_a_key(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2hunter2")
    assert "hunter" not in quoted("key: hunter2hunter2", 14)


def test_without_a_model_it_uses_stored_replies(made, project, server, prompt_file):
    project.add(scripted.helpdesk(20))
    project.challenge(prompt_file(scripted.JUDGE), model="openai/judge")
    scored, unseen = scripted.helpdesk(20, start=100), scripted.helpdesk(20, start=200)
    project.score(scored, model="openai/judge")
    calls = len(server.prompts)
    assert "From stored replies, v1 has an accuracy of" in words(made(scored))
    assert "Nothing was measured" in made(unseen)
    page = made()
    assert "was left out" in page and "--model openai/judge" in page
    assert {"rule", "history", "access"} <= sections(page).keys()
    assert len(server.prompts) == calls

    paid = sections(made(scored, model="openai/judge"))
    assert "bias" in paid and sections(made(scored))["bias"] == paid["bias"]


def test_a_dry_run_prices_it_and_writes_nothing(project, tmp_path, server, prompt_file):
    options = {"criteria": [prompt_file(scripted.JUDGE)], "model": "openai/judge"}
    rows, output = scripted.helpdesk(10), tmp_path / "r.html"
    estimate = project.report(rows, output=output, dry_run=True, **options)
    assert [file.name for file in tmp_path.iterdir()] == ["judge.md"] and not server.prompts
    assert 0 < project.report(rows, output=output, **options).cost.calls <= estimate.cost.calls


@pytest.mark.parametrize(
    "name", ["r.csv", "missing/r.html", "folder.html", "x" * 300 + ".html"], ids=range(4)
)
def test_a_bad_output_is_refused_before_any_call(project, tmp_path, prompt_file, server, name):
    (tmp_path / "folder.html").mkdir()
    options = {"criteria": [prompt_file(scripted.JUDGE)], "model": "openai/judge"}
    with pytest.raises(gb.InputError, match=r"not an \.html file|cannot be written"):
        project.report(scripted.helpdesk(5), output=tmp_path / name, **options)
    assert not server.prompts


def test_a_failed_write_leaves_the_old_report(made, tmp_path, monkeypatch):
    before = made(judged_rows(20, old=0.8))

    def fill_the_disk(old, scratch):
        scratch.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("shutil.copymode", fill_the_disk)
    with pytest.raises(gb.InputError, match="No space"):
        made(judged_rows(30, old=0.8))
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == [before]


def test_its_size_does_not_follow_the_data(made):
    rows = judged_rows(1500, old=0.5, new=0.9)
    for number, row in enumerate(rows):
        row |= {
            "input": f"{number // 40}" + "<" * 3000,
            "system": f"s{number % 40}",
            "slice": number % 99,
        }
    page = made(rows, criteria=BOTH)
    assert len(page.encode()) < 300_000 and "Showing 30 of 40" in page


def test_the_command(cli, tmp_path):
    code, printed = cli("report", "-o", tmp_path / "r.html")
    assert code == 2 and "no project here" in printed
    file = write(tmp_path / "rows.jsonl", judged_rows(20, old=0.8))
    assert cli("report", file, file, file)[0] == 2
    code, result = cli("report", file, "-o", tmp_path / "r.html", "--json")
    assert code == 0 and Path(result["path"]).exists() and result["cost"] is None
