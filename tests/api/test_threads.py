"""Calls do their work on another thread. The caller's rows, Ctrl-C and a shared study must not suffer for it."""

import asyncio
import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import judges
from judges import InputError, Panel
from judges.api.background import Background
from judges.study import transaction
from judges.study.folder import Study
from tests.helpers import TASK, items, notes, one_row, records, task
from tests.moments import PATIENCE, Moment, called, said_until
from tests.scripted import honest, true_score


def any_call(asked):
    return {"preference": "tie", "explanation": ["Alike."]} if "Note (first)" in asked.blocks else honest(asked)


@pytest.mark.parametrize("named", [TASK, "notes"], ids=["a task", "its name in the study"])
def test_a_call_that_starts_while_another_updates_the_study_waits_its_turn(server, monkeypatch, named):
    judged, finish = Panel(server.judge()), transaction.finish_committed
    moving, second_waits = Moment(), Moment()

    def finish_once_the_second_waits(root):
        moving.set()
        second_waits.wait()
        finish(root)

    class WatchedLock:
        def __enter__(self):
            if not transaction.MOVING.acquire(blocking=False):
                second_waits.set()
                transaction.MOVING.acquire()

        def __exit__(self, *_):
            transaction.MOVING.release()

    monkeypatch.setattr(transaction, "finish_committed", finish_once_the_second_waits)
    monkeypatch.setattr("judges.study.folder.MOVING", WatchedLock())
    monkeypatch.setattr("judges.study.folder.UPDATE_SECONDS", 0)  # that wait is for other processes
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(judged.score, TASK, one_row(0), study="outputs")
        moving.wait()
        second = judged.score(named, one_row(1), study="outputs")
    assert [first.result()["grammar"][0], second["grammar"][0]] == [true_score("m", f"Note {n}.") for n in range(2)]
    assert len(records()) == len(server.asked) == 2


def test_a_call_waits_for_a_cancelled_one_that_is_still_storing_its_reply(server, monkeypatch):
    monkeypatch.setattr("judges.study.recording.GRACE_SECONDS", PATIENCE)
    let_go = called(monkeypatch, Background, "close")

    async def cancel_and_go_on():
        judged = Panel(server.judge())
        with judged:
            second_waits = called(monkeypatch, judged._background._last_closed, "result")
            server.hold = lambda asked: second_waits
            first = asyncio.create_task(judged.ascore(TASK, one_row(0), study="outputs"))
            await server.arrival(0)
        first.cancel()
        await let_go
        try:
            await judged.ascore(TASK, one_row(1), study="outputs")
        finally:
            second_waits.set()

    asyncio.run(cancel_and_go_on())
    assert len(records()) == len(server.asked) == 2


def test_a_call_that_names_its_task_does_not_undo_a_new_rubric(serve):
    reply = Moment()
    judged = Panel(serve(hold=lambda asked: "Note 1." in asked.text and reply).judge())
    judged.score(TASK, one_row(0), study="outputs")
    stricter = TASK | {"instructions": "You assess notes strictly."}

    async def score_all():
        started = [
            asyncio.create_task(judged.ascore(spec, one_row(n), study="outputs"))
            for n, spec in enumerate([TASK, stricter, "notes"], 1)
        ]
        await asyncio.sleep(0)  # all three have read their task, and the first holds the study
        reply.set()
        await asyncio.gather(*started)

    with pytest.raises(InputError, match="Another call has just changed the task 'notes'"):
        asyncio.run(score_all())
    assert Study(Path("outputs")).entry("notes").task.instructions == stricter["instructions"]


@pytest.mark.parametrize("method", ["ascore", "acompare"])
def test_a_list_may_be_filled_anew_once_its_call_has_started(serve, method):
    server = serve(any_call)

    async def in_batches():
        judged, batch, calls = Panel(server.judge()), [], []
        for n in range(3):
            batch[:] = notes(3)[2 * n : 2 * n + 2]
            calls.append(asyncio.create_task(getattr(judged, method)(TASK, batch, study="outputs")))
            await asyncio.sleep(0)
        await asyncio.gather(*calls)

    asyncio.run(in_batches())
    assert all(any(note["note"] in asked.prompt for asked in server.asked) for note in notes(3))


WAYS = {
    "score": lambda panel, rows: panel.score(TASK, rows),
    "compare": lambda panel, rows: panel.compare(TASK, rows),
    "acompare": lambda panel, rows: panel.acompare(TASK, rows),
    "run": lambda panel, rows: judges.run(TASK, rows, panel=panel),
    "run, by keyword": lambda panel, rows: judges.run(TASK, items=rows, panel=panel),
}


@pytest.mark.parametrize("way", WAYS)
def test_rows_may_come_from_a_database_cursor_that_serves_one_thread(serve, way):
    server = serve(any_call)

    async def notebook_cell(rows):
        result = WAYS[way](Panel(server.judge()), rows)
        if asyncio.iscoroutine(result):
            await result

    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        database.execute("create table notes (topic, system, note)")
        database.executemany("insert into notes values (:topic, :system, :note)", notes(3))
        with pytest.raises(InputError, match=r"is not a dictionary\. Give each row as"):
            asyncio.run(notebook_cell(database.execute("select * from notes")))
        asyncio.run(notebook_cell(map(dict, database.execute("select * from notes"))))
    assert len(server.asked) == 6


PROGRAM = """
import asyncio, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits that it is ignored
import judges
from judges.study import recording
recording.GRACE_SECONDS *= 100
task, rows, url = sys.argv[1:]
panel = judges.Panel([dict(model="m", base_url=url, concurrency=2)])
async def notebook_cell():
    judges.run(task, rows, panel=panel)
"""
INTERRUPTED = {
    "score": "panel.score(task, rows)",
    "compare": "panel.compare(task, rows, study='outputs')",
    "run in a notebook": "asyncio.new_event_loop().run_until_complete(notebook_cell())",
}


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("way", INTERRUPTED)
def test_ctrl_c_stops_the_calls(serve, way):
    stopping = Moment()
    server = serve(any_call, hold=lambda asked: asked.number >= 2 and stopping)
    command = [sys.executable, "-c", PROGRAM + INTERRUPTED[way], task(), items(100), server.url]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as running:
        server.arrival(3).wait()
        running.send_signal(signal.SIGINT)
        said = said_until(running, "Stopping.")
        stopping.set()
        said += running.stderr.read()
    assert "KeyboardInterrupt" in said
    assert len(server.asked) == 4  # of 200
    if way == "run in a notebook":
        assert len(records()) == 4  # the two replies in flight too


def test_compare_gives_each_warning_once(serve, caplog):
    result = Panel(serve(any_call).judge()).compare(TASK, notes(3), study="outputs")
    assert result.warnings
    assert [caplog.messages.count(warning) for warning in result.warnings] == [1] * len(result.warnings)
