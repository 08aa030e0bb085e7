"""What the page's server does for people who label, spoken to as the page speaks to it."""

import asyncio
import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from made_up import judged_rows, unlabelled
from scripted import helpdesk
from served import Client, Person, Served, pairs, stored_answers

from gaugeblock import SuspendedError
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.store.draws import Draws
from gaugeblock.web import seat

OTHER = {"pass": "fail", "fail": "pass"}


@pytest.fixture
def rates(project):
    project.add(unlabelled(judged_rows(40)))
    with Served(project, for_="rates") as served:
        yield served


def test_labels_settle_a_test_and_no_reply_gives_a_case_away(project, truth):
    with Served(project) as served:
        ada = Person(served, "Ada")
        while ada.screen["card"]:
            ada.give(truth[ada.input])
        assert ada.screen["ruling"]["decision"] == "promoted"
        assert not ada.screen["can_undo"]
        sent = json.dumps(ada.seen[:-1])
        assert not re.search(r'"(pass|fail)"|judge|SECRET|\b[vc][12]"|[0-9a-f]{32}', sent)
        ada.do("look", need="final")
        ada.give("pass")
    result = served.result()
    assert (result.decision, result.version) == ("promoted", "v2")
    assert result.notes == ["The project has 1 drawn label in the final tier."]
    assert project.verify().ok


def test_undo_reaches_the_last_answer_but_none_that_the_meter_has_counted(project, truth):
    with Served(project) as served:
        ada, strengths, shown = Person(served, "Ada"), [], []
        for _ in range(8):
            shown.append(ada.input)
            strengths.append(ada.give(truth[ada.input])["meter"]["strength"])
            assert ada.screen["can_undo"]
        assert strengths[0] == strengths[4] < strengths[5] == strengths[7]
        for case in reversed(shown[5:]):
            assert ada.do("undo")["meter"]["strength"] == strengths[-1]
            assert ada.input == case
        assert "final once the meter has counted it" in ada.do("undo")["cause"]
        assert ada.give(OTHER[truth[ada.input]])["meter"]["strength"] == strengths[-1]
        assert ada.screen["meter"]["labels"] == 6


def test_changing_a_counted_label_does_not_move_the_meter(project, truth):
    with Served(project) as served:
        ada, ben = Person(served, "Ada"), Person(served, "Ben")
        for _ in range(6):
            before = ada.give(truth[ada.input])["meter"]
        for tab in ("second", "disputes"):
            ben.do("look", tab=tab)
            for _ in range(4):
                ben.give(OTHER[truth[ben.input]])
        assert ada.do("look")["meter"] == before
    with Served(project) as served:
        assert Person(served, "Ada").screen["meter"]["strength"] < before["strength"]


def test_each_answer_is_stored_at_once_with_its_name_and_note(project, rates):
    ada = Person(rates, " Ada  L ")
    ada.give("fail", " too short ")
    ada.give(None)
    assert stored_answers(project) == [
        ("Ada L", "given", "fail", "too short"),
        ("Ada L", "unsure", None, ""),
    ]
    ada.do("undo")
    assert ada.do("undo")["note"] == " too short "
    assert rates.finish().labels == 0


def test_a_skipped_case_comes_back_and_can_be_undone(rates):
    ada = Person(rates, "Ada")
    first, between = ada.input, []
    ada.do("skip")
    assert ada.do("undo") and ada.input == first
    ada.do("skip")
    while ada.input != first:
        between.append(ada.give("pass"))
    assert len(between) == seat.SKIPPED_FOR_MOVES
    assert ada.screen["was_skipped"]


def test_the_last_case_comes_straight_back(project):
    project.add(unlabelled(judged_rows(1)))
    with Served(project, for_="rates") as served:
        ada = Person(served, "Ada")
        assert ada.do("skip")["was_skipped"]
        assert ada.give("pass")["card"] is None


def test_people_get_different_cases_until_one_walks_away(rates, monkeypatch):
    people, shown = [Person(rates, name) for name in ("Ada", "Ben", "Cy")], []
    for person in people * 4:
        shown.append(person.input)
        person.give("pass")
    assert len(set(shown)) == 12
    monkeypatch.setattr(seat, "HELD_FOR_SECONDS", 0)
    assert Person(rates, "Di").input == people[0].input
    assert people[0].give("pass")["meter"]["labels"] == 13


def test_a_second_opinion_is_blind_and_a_disagreement_is_settled(project, rates):
    ada, ben = Person(rates, "Ada"), Person(rates, "Ben")
    case = ada.input
    assert ada.give("pass", "reads well")["waiting"]["second"] == 0
    assert "reads well" not in json.dumps(ben.do("look", tab="second"))
    assert ben.input == case
    assert ben.give("fail")["waiting"]["disputes"] == 1
    said = ada.do("look", tab="disputes")["opinions"]
    assert [tuple(one.values()) for one in said] == [
        ("Ada", "pass", "reads well"),
        ("Ben", "fail", ""),
    ]
    assert ada.give("fail")["waiting"]["disputes"] == 0
    assert stored_answers(project)[-1] == ("Ada", "settled", "fail", "")
    assert ada.do("undo")["opinions"] == said
    assert "disagree on 1 case" in rates.finish().notes[0]


def test_pairs_are_shuffled_for_each_person_and_mapped_back(project):
    project.add(pairs(30))
    with Served(project, for_="rates") as served:
        ada, sides = Person(served, "Ada"), {}
        while ada.screen["card"]:
            shown = ada.outputs
            assert ada.do("look") and ada.outputs == shown
            sides[ada.input] = "ab"[shown.index("Good.")]
            ada.give(sides[ada.input], "A is first")
        ben, alike = Person(served, "Ben"), []
        ben.do("look", tab="second")
        while ben.screen["card"]:
            side = "ab"[ben.outputs.index("Good.")]
            alike.append(side == sides[ben.input])
            ben.give(side)
    assert 8 <= list(sides.values()).count("a") <= 22
    assert 8 <= sum(alike) <= 22
    stored = stored_answers(project)
    assert [verdict for _, _, verdict, _ in stored] == ["a"] * 60
    turned = ["other way round" in note for who, _, _, note in stored if who == "Ada"]
    assert turned == [side == "b" for side in sides.values()]


@pytest.mark.parametrize("verdict", [0, 5.5, "pass"])
def test_a_grade_keeps_to_its_scale(project, verdict):
    project.add(unlabelled(judged_rows(3)))
    with Served(project, for_="rates", scale=(1, 5)) as served:
        ada = Person(served, "Ada")
        assert ada.give(verdict)["remedy"].startswith("Give")
        ada.give(4.5)
    assert stored_answers(project) == [("Ada", "given", 4.5, "")]


def test_a_repeated_request_counts_once_and_a_stale_one_is_refused(project, rates):
    ada, other_window = Person(rates, "Ada"), Person(rates, "Ada")
    request = {"do": "give", "name": "Ada", "turn": ada.screen["turn"], "verdict": "pass"}
    assert rates.post(request) == rates.post(request)
    assert "another window" in other_window.give("fail")["cause"]
    assert len(stored_answers(project)) == 1


def test_a_save_that_fails_says_so_and_can_be_tried_again(project, rates, monkeypatch):
    def fill_the_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    ada = Person(rates, "Ada")
    with monkeypatch.context() as patch:
        patch.setattr(Draws, "write_answers", fill_the_disk)
        assert "disk is full" in ada.give("pass")["cause"]
    assert ada.give("pass")["meter"]["labels"] == len(stored_answers(project)) == 1


def test_an_outage_while_drawing_is_shown_and_loses_no_label(project, rates, monkeypatch):
    def be_down(*_):
        raise SuspendedError("The server is down.", "Wait.")

    ada = Person(rates, "Ada")
    with monkeypatch.context() as patch:
        patch.setattr(Desk, "cases", be_down)
        assert ada.give("pass")["problem"] == {"cause": "The server is down.", "remedy": "Wait."}
    assert len(stored_answers(project)) == 1
    assert ada.do("look")["card"]


def test_a_spending_cap_is_shown_with_its_remedy(project, server, prompt_file):
    rows = helpdesk(200, **{"judge.old": "pass"})
    project.add(rows[:10], unlabelled(rows[10:]))
    project.challenge("column:old")
    judge = str(prompt_file("Is this polite? {output}"))
    with Served(project, judge, model="openai/judge", max_calls=75) as served:
        ada = Person(served, "Ada")
        while ada.screen["card"]:
            ada.give(None)
        assert "--max-calls" in " ".join(ada.screen["problem"].values())


def test_it_runs_inside_an_event_loop_and_opens_the_browser(project, monkeypatch, capsys):
    def open_and_finish(address):
        host, ticket = re.fullmatch("http://(.+)/#(.+)", address).groups()
        page = Client(host, ticket)
        response, _ = page.fetch("POST", "/act", '{"do": "look"}')
        statuses.extend([response.status, page.fetch("POST", "/act", "{}")[0].status])
        Client(host, response.headers["Token"]).post({"do": "finish"})

    async def notebook():
        return project.label(for_="rates")

    statuses = []
    project.add(unlabelled(judged_rows(3)))
    monkeypatch.setattr("webbrowser.open", open_and_finish)
    assert asyncio.run(notebook()).labels == 0
    assert statuses == [200, 401]
    assert "http://127.0.0.1:" in capsys.readouterr().err


def test_ctrl_c_ends_the_command_with_its_report(project):
    project.add(unlabelled(judged_rows(3)))
    words = f"-m gaugeblock label --for rates --no-browser --json --project {project.path}"
    with subprocess.Popen(
        [sys.executable, *words.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an order to ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        page = Client(*re.search(r"http://(\S+)/#(\S+)", command.stderr.readline()).groups())
        Person(page, "Ada").give("pass")
        command.send_signal(signal.SIGINT)
        out, err = command.communicate(timeout=60)
    assert (command.returncode, json.loads(out)["labels"], err) == (0, 1, "")
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db:
        assert page.token not in out + "".join(db.iterdump())
