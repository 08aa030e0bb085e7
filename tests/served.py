"""The labelling page, served in a thread, and people who use it without a browser."""

import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from queue import SimpleQueue

import gaugeblock as gb


def pairs(count):
    return [{"input": f"Q{n}?", "output_a": "Good.", "output_b": "Bad."} for n in range(count)]


def stored_answers(project):
    query = "SELECT labeller, state, verdict, note FROM answers ORDER BY rowid"
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db:
        return [(who, state, json.loads(v), note) for who, state, v, note in db.execute(query)]


class Client:
    def __init__(self, host, token):
        self.host, self.token = host, token

    def fetch(self, method, path, body=None, **headers):
        """A header that is None is left out."""
        usual = {"Origin": f"http://{self.host}", "Authorization": f"Bearer {self.token}"}
        connection = HTTPConnection(self.host, timeout=60)
        connection.request(method, path, body, {k: v for k, v in (usual | headers).items() if v})
        with connection.getresponse() as response:
            text = response.read().decode()
        connection.close()
        return response, text

    def post(self, request):
        return json.loads(self.fetch("POST", "/act", json.dumps(request))[1])


class Served(Client):
    def __init__(self, project, candidate=None, **options):
        lines = SimpleQueue()
        self._thread = ThreadPoolExecutor(1)
        label = gb.open(project.path, progress=lambda line, *_: lines.put(line)).label
        self._command = self._thread.submit(label, candidate, **{"browser": False} | options)
        self._command.add_done_callback(lambda command: lines.put(None))
        while not (found := re.search(r"http://(\S+)/#(\S+)", lines.get() or self.result())):
            pass
        super().__init__(*found.groups())
        self.address = found[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.finish()

    def result(self):
        return self._command.result(60)

    def finish(self):
        if not self._command.done():
            self.post({"do": "finish"})
        self._thread.shutdown()
        return self.result()


class Person:
    def __init__(self, served, name):
        self._served, self.name, self.screen, self.seen = served, name, {}, []
        self.do("look")

    def do(self, action, **fields):
        request = {"do": action, "name": self.name, "turn": self.screen.get("turn", "")}
        self.seen.append(reply := self._served.post(request | fields))
        if "cause" not in reply:
            self.screen = reply
        return reply

    def give(self, verdict, note=""):
        return self.do("give", verdict=verdict, note=note)

    @property
    def input(self):
        return self.screen["card"]["given"][0]["raw"]

    @property
    def outputs(self):
        return [text["raw"] for text in self.screen["card"]["outputs"]]
