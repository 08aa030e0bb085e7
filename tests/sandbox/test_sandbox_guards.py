"""Each guard is tried on a target made here, beside a control that runs the code unconfined."""

import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import gaugeblock
from gaugeblock.core.errors import InputError
from gaugeblock.sandbox import Job, Outcome, Sandbox

IMPORTS = "import ctypes, fcntl, os, resource, socket, subprocess, sys, threading"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="a Linux interface")


def unconfined(source, call):
    program = f"{source}\nprint(repr({call}))"
    return subprocess.check_output([sys.executable, "-S", "-c", program], text=True).strip()


@pytest.fixture
def assert_guarded(run):
    def check(call, readable=()):
        [outcome] = run(IMPORTS, call, readable=readable).calls
        assert outcome.status == "raised"
        assert outcome.value.startswith(("PermissionError", "BlockingIOError"))
        unconfined(IMPORTS, call)

    return check


@pytest.fixture
def labels(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("pass")
    return path


@pytest.fixture
def bystander():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


@pytest.mark.parametrize(
    "call",
    [
        "open({file!r}).read()",
        "open({file!r}, 'a').write('x')",
        "open({file!r} + '.new', 'w').close()",
        "os.listdir({folder!r})",
        "os.remove({file!r})",
        "os.rename({file!r}, {file!r} + '.moved')",
        "os.chmod({file!r}, 0o600)",
        "os.truncate({file!r}, 0)",
        "os.utime({file!r})",
    ],
)
def test_the_users_files_are_out_of_reach(assert_guarded, labels, call):
    assert_guarded(call.format(file=str(labels), folder=str(labels.parent)))


def test_an_editable_install_does_not_open_its_project(assert_guarded):
    project = Path(gaugeblock.__file__).parents[2] / "pyproject.toml"
    if not project.exists():
        pytest.skip("not an editable install")
    assert_guarded(f"open({gaugeblock.__file__!r}).read()")
    assert_guarded(f"open({str(project)!r}).read()")


def test_the_import_path_does_not_open_the_working_folder(confinement, labels, monkeypatch):
    monkeypatch.chdir(labels.parent)
    monkeypatch.syspath_prepend(labels.parent)
    monkeypatch.setenv("PYTHONPATH", str(labels.parent))
    call = f"open({str(labels)!r}).read()"
    with Sandbox() as sandbox:
        [result] = sandbox.run([Job("", (call,))])
    assert result.calls[0].value.startswith("PermissionError")
    assert unconfined("", call) == "'pass'"


def test_a_granted_file_is_readable_by_that_job_alone(run, assert_guarded, labels):
    call = f"open({str(labels)!r}).read()"
    assert run("", call, readable=(str(labels),)).calls == (Outcome("returned", "'pass'"),)
    assert_guarded(call)


@pytest.mark.parametrize("flags", ["os.O_WRONLY", "os.O_RDONLY | os.O_TRUNC"])
def test_a_granted_file_cannot_be_changed(assert_guarded, labels, flags):
    assert_guarded(f"os.open({str(labels)!r}, {flags})", readable=(str(labels),))


def test_only_files_can_be_granted(run, tmp_path):
    with pytest.raises(InputError, match="not a file"):
        run("", "1", readable=(str(tmp_path),))


def test_a_granted_database_can_be_queried(run, tmp_path):
    path = tmp_path / "shop.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE sale(price); INSERT INTO sale VALUES (2), (1);")
    source = f"import sqlite3\ndb = sqlite3.connect('file:{path}?mode=ro&immutable=1', uri=True)"
    result = run(source, "db.execute('SELECT * FROM sale ORDER BY 1')", readable=(str(path),))
    assert result.calls == (Outcome("returned", "[(1,), (2,)]"),)


def test_the_scratch_folder_is_writable_and_starts_empty(confinement):
    source = (
        "import os, tempfile\nfound = os.listdir()\n"
        "os.makedirs('a/b'); open('a/b/note', 'w').write('hello'); tempfile.mkstemp()"
    )
    with Sandbox(workers=1) as sandbox:
        for result in sandbox.run([Job(source, ("found, open('a/b/note').read()",))] * 2):
            assert result.calls == (Outcome("returned", "([], 'hello')"),)


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_DGRAM")],
)
def test_there_is_no_network(assert_guarded, family, kind):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(getattr(socket, family), getattr(socket, kind)) as listener,
    ):
        listener.bind(f"{folder}/socket" if family == "AF_UNIX" else ("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        client = f"(client := socket.socket(socket.{family}, socket.{kind}))"
        assert_guarded(f"{client}.connect({listener.getsockname()!r}) or client.send(b'x')")


@pytest.mark.parametrize(
    "call",
    [
        "os.kill({pid}, 0)",
        "os.fork() or os._exit(0)",
        "subprocess.run(['true'])",
        *(
            pytest.param(call, marks=linux_only)
            for call in [
                "os.execv('/bin/true', ['true'])",
                "open('/proc/{pid}/environ').read()",
                "open('/proc/{pid}/cmdline').read()",
                "os.readlink('/proc/{pid}/cwd')",
                "os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
                "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
                "fcntl.fcntl(1, fcntl.F_SETOWN, {pid})",
            ]
        ),
    ],
)
def test_other_processes_are_out_of_reach(assert_guarded, bystander, call):
    assert_guarded(call.format(pid=bystander.pid))


@linux_only
def test_ptrace_is_refused(run):
    trace_me = "ctypes.CDLL(None).ptrace(0, 0, 0, 0)"
    assert run(IMPORTS, trace_me).calls == (Outcome("returned", "-1"),)
    assert unconfined(IMPORTS, trace_me) == "0"


@linux_only
def test_a_job_cannot_set_its_own_limits(run):
    call = "resource.setrlimit(resource.RLIMIT_CPU, resource.getrlimit(resource.RLIMIT_CPU))"
    assert run(IMPORTS, call).calls[0].value.startswith("PermissionError")
    assert unconfined(IMPORTS, call) == "None"


def test_the_environment_holds_no_keys(confinement, monkeypatch):
    monkeypatch.setenv("EXAMPLE_API_KEY", "made-up")
    call = "os.environ.get('EXAMPLE_API_KEY')"
    with Sandbox() as sandbox:
        [result] = sandbox.run([Job(IMPORTS, (call,))])
    assert result.calls == (Outcome("returned", "None"),)
    assert unconfined(IMPORTS, call) == "'made-up'"


def test_a_job_inherits_only_the_null_device_and_its_own_results(run):
    source = "import os\nis_open = lambda descriptor: os.path.exists(descriptor)"
    [outcome] = run(source, "list(filter(is_open, range(1024)))").calls
    assert outcome.value == "[0, 1, 2, 3]"


@linux_only
def test_a_worker_never_holds_a_job_or_its_results(confinement):
    marker = os.urandom(16).hex()
    with Sandbox(workers=1) as sandbox:
        job = Job(f"import os\nheld = {marker!r}", (repr(marker), "os.path.basename(os.getcwd())"))
        [result] = sandbox.run([job])
        worker = sandbox._pool._idle.queue[0]._connection._process.pid
        try:
            memory = writable_memory(worker)
        except PermissionError:
            pytest.skip("only root can read a worker's memory")
    scratch_folder = result.calls[1].value.strip("'")
    assert scratch_folder.encode() in memory
    assert marker.encode() not in memory


def writable_memory(pid):
    regions = []
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            addresses, permissions, *_ = line.split()
            if permissions.startswith("rw"):
                start, end = (int(address, 16) for address in addresses.split("-"))
                regions.append(os.pread(memory.fileno(), end - start, start))
    return b"".join(regions)
