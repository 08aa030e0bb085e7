"""The API inside a running event loop, and its results on a notebook's page."""

import asyncio
import time

import nbformat
import pytest
from made_up import support_rows
from nbclient import NotebookClient

from gaugeblock.core.results import Result
from gaugeblock.display import render

PROMPT = "Is {output} a good answer to {input}? Say YES or NO."


def test_a_real_kernel_evolves_scores_awaits_and_shows(tmp_path, server, prompt_file):
    prompt_file(PROMPT)
    cells = [
        f"import gaugeblock as gb\nproject, rows = gb.open(), {support_rows(60)!r}",
        "project.evolve(rows)",
        "project.score(rows, criterion='judge.md', model='openai/judge')",
        "await project.ascore(rows)",
        "scorer = gb.load(project.export().path)\n(await scorer.acall('Where?', '')).verdict",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    evolved, asked, awaited, verdict = (cell.outputs[-1].data for cell in notebook.cells[1:])
    assert "<b>Evidence:</b>" in evolved["text/html"]
    assert "Model calls: 60" in asked["text/plain"]
    assert awaited["text/plain"].startswith("v1 gives a pass rate of 0.500")
    assert verdict["text/plain"] in ("'pass'", "'fail'")


def test_a_result_prints_as_its_command_does(project, cli):
    project.evolve(support_rows(60))
    assert str(project.show()) == cli("show")[1].rstrip("\n")


def test_users_text_stays_text_on_the_page(project):
    hostile = "</pre><script>alert(1)</script>\x1b[2J"
    project.add([{"id": "x", "input": hostile, "output": hostile, "label": "pass"}])
    page = project.reveal("x", why=hostile)._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "\x1b" not in page


def test_every_result_that_a_command_prints_can_show_itself():
    import gaugeblock.engine.coevolve.accel.run
    import gaugeblock.engine.coevolve.eureka.results
    import gaugeblock.engine.coevolve.ratchet.results
    import gaugeblock.engine.coevolve.results
    import gaugeblock.engine.export
    import gaugeblock.engine.final_audit.report
    import gaugeblock.engine.labelling.report
    import gaugeblock.engine.library.report
    import gaugeblock.engine.rubrics.report
    import gaugeblock.engine.scoring.score
    import gaugeblock.engine.show
    import gaugeblock.report  # noqa: F401

    assert {kind.__name__ for kind in Result.__subclasses__()} == set(render._BODIES)


def test_async_scoring_leaves_the_loop_free_and_a_cancelled_run_resumes(
    project, server, prompt_file
):
    server.answer = lambda prompt, body: time.sleep(0.02) or "YES"
    rows = [{"input": "q", "output": f"answer {n}"} for n in range(200)]
    options = {"criterion": prompt_file(PROMPT), "model": "openai/judge"}

    async def cancelled():
        task = asyncio.ensure_future(project.ascore(rows, concurrency=2, **options))
        while len(server.prompts) < 4:
            await asyncio.sleep(0.005)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())
    assert len(server.prompts) < 150
    assert asyncio.run(project.ascore(rows, **options)).counts.ok == 200
    assert len(server.prompts) == 200
