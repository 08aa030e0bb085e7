"""Requests that the page's server must refuse."""

import json

import pytest
from made_up import judged_rows, unlabelled
from served import Person, Served

import gaugeblock as gb
from gaugeblock.web.server import LARGEST_BODY, Server

LOOK = '{"do": "look", "name": "Ada"}'


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    project = gb.open(tmp_path_factory.mktemp("guards"))
    project.add(unlabelled(judged_rows(3)))
    with Served(project, for_="rates") as running:
        yield running


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Origin": None}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "rebound.invalid", "Origin": "http://rebound.invalid"}, 403),
    ],
    ids=str,
)
def test_a_case_is_sent_only_with_the_token_and_to_our_own_page(served, headers, status):
    response, text = served.fetch("POST", "/act", LOOK, **headers)
    assert response.status == status
    assert ("Question" in text) == ("Token" in response.headers) == (status == 200)
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert not [name for name in response.headers if name.startswith(("Access-", "Set-Cookie"))]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (LOOK + " " * LARGEST_BODY, 413),
        ("{", 400),
        (b'{"do": "look", "name": "\xff"}', 400),
        ('{"x": ' + "[" * 30_000, 400),
        ('{"do": "erase"}', 400),
        (json.dumps({"do": "look", "name": "x" * 81}), 400),
        (json.dumps({"do": "look", "name": "Ada", "need": "gate"}), 409),
        (json.dumps({"do": "give", "name": "Ada", "turn": "guess", "verdict": "pass"}), 409),
    ],
    ids=["large", "cut", "bytes", "deep", "action", "name", "need", "turn"],
)
def test_a_bad_body_is_refused_with_a_remedy_and_the_page_goes_on(served, body, status):
    response, text = served.fetch("POST", "/act", body)
    assert (response.status, json.loads(text).keys()) == (status, {"cause", "remedy"})
    assert Person(served, "Ada").screen["card"]


def test_without_the_token_there_are_only_the_fixed_files(served):
    response, text = served.fetch("GET", "/", Authorization=None, Origin=None)
    assert response.status == 200
    assert served.token not in text
    assert response.headers["Referrer-Policy"] == "no-referrer"
    assert served.fetch("GET", "/", Host="rebound.invalid", Origin=None)[0].status == 403
    assert served.fetch("GET", "/../server.py")[0].status == 404
    assert served.fetch("GET", "/act")[0].status == 405


def test_each_launch_has_its_own_token_and_listens_on_loopback(served):
    with Server(0) as second:
        assert second._socket.getsockname()[0] == "127.0.0.1"
        assert served.token not in second.address


def test_a_port_that_is_taken_is_an_error_with_a_remedy(served):
    with pytest.raises(gb.InputError, match="leave out --port"):
        Server(int(served.host.split(":")[1]))
