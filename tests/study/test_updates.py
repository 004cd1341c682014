"""Every update of a study is all-or-nothing."""

import itertools
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

import judges
from judges import InputError, JudgesError
from judges.study import disk, layout, transaction
from judges.study.folder import Study
from tests.helpers import TASK, cli, items, notes, records, task
from tests.scripted import honest


class Killed(BaseException):
    pass


def scores(value):
    return [{"item_id": row["item_id"], "grammar": value} for row in notes()]


def state(study):
    report = judges.report(study=study)
    return report["ranking"].select("system", "score", "n").rows(), report["items"]["item_id"].to_list()


UPDATES = {
    "a second import": lambda study: judges.import_scores("notes", scores(9), name="ann", study=study),
    "another role": lambda study: judges.import_scores("notes", scores(9), name="ann", role="arbiter", study=study),
    "more items": lambda study: judges.import_scores("notes", scores(9), items=notes(4), name="bo", study=study),
}


@pytest.mark.parametrize("update", UPDATES)
def test_an_update_that_is_cut_at_any_step_leaves_the_old_study_or_the_new(update, monkeypatch):
    judges.import_scores(TASK, scores(2), items=notes(), name="ann", study="old")
    UPDATES[update](shutil.copytree("old", "new"))
    old, new = state("old"), state("new")
    assert old != new
    seen = []
    for step in itertools.count():
        study = shutil.copytree("old", f"cut{step}")
        steps = itertools.count()

        def cut(function, steps=steps, step=step):
            def counted(*arguments):
                if next(steps) == step:
                    raise Killed
                return function(*arguments)

            return counted

        with monkeypatch.context() as patch:
            patch.setattr(transaction, "replace_file", cut(disk.replace_file))
            patch.setattr(shutil, "move", cut(shutil.move))
            patch.setattr("judges.api.import_scores.conclude", lambda *_: (_ for _ in ()).throw(StopAsyncIteration))
            with pytest.raises((Killed, StopAsyncIteration)) as stop:
                UPDATES[update](study)
        seen.append([old, new].index(state(study)))
        if stop.type is StopAsyncIteration:  # the update itself was whole
            break
    assert (seen == sorted(seen), seen.count(0) > 1, seen.count(1) > 1) == (True, True, True)


@pytest.fixture
def half_updated():
    """A study whose writer has committed a new rating and has yet to move the files. It holds the lock throughout."""
    judges.import_scores(TASK, scores(2), items=notes(), name="ann", study="old")
    judges.import_scores("notes", scores(9), name="bo", study=shutil.copytree("old", "new"))
    shutil.copytree("new", Path("old", transaction.COMMITTED), ignore=shutil.ignore_patterns(".*"))
    with FileLock(Path("old") / layout.LOCK):
        yield Path("old")


def test_a_reader_waits_for_a_live_writer_to_move_its_files(half_updated, monkeypatch):
    looks = itertools.count(1)

    def finished_by_the_third_look(root):
        if next(looks) == 3:
            transaction.finish_committed(root)
        return transaction.is_unfinished(root)

    monkeypatch.setattr("judges.study.folder.is_unfinished", finished_by_the_third_look)
    assert list(Study(half_updated).entry("notes").judges) == ["ann", "bo"]
    assert next(looks) > 3


def test_a_reader_gives_up_on_a_writer_that_hangs(half_updated, monkeypatch):
    monkeypatch.setattr("judges.study.folder.UPDATE_SECONDS", 0.1)
    with pytest.raises(InputError, match="Another judges command is using old"):
        judges.show("notes", "a0", study=half_updated)
    assert transaction.is_unfinished(half_updated)


def test_a_study_that_is_renamed_during_a_run_says_so_and_goes_on_under_its_new_name(serve):
    def script(asked):
        if asked.number == 5:
            Path("outputs").rename("moved")
        return honest(asked)

    server = serve(script)
    with pytest.raises(JudgesError, match="outputs was moved"):
        judges.run(TASK, notes(10), judge=server.entry(concurrency=1))
    assert not Path("outputs").exists()
    assert judges.run("notes", study="moved")["calls"].select("reused", "new").row(0) == (5, 15)


def test_a_fresh_audit_of_a_member_asks_only_that_audit_again(server):
    judges.run(TASK, notes(5), judge=server.judge())
    judges.audit("notes", only="stability,position")
    before, asked = records(), len(server.asked)
    assert judges.audit("notes", only="stability", fresh=True, dry_run=True)["estimate"]["calls"][0] == 10
    judges.audit("notes", only="stability", fresh=True)
    assert (records(), len(server.asked) - asked) == (before, 10)
    assert set(judges.report()["findings"]["audit"]) == {"stability", "position"}


@pytest.mark.parametrize("fresh", [[], ["--fresh"]])
def test_after_ctrl_c_the_advice_is_to_go_on_without_fresh(server, monkeypatch, fresh):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("judges.reporting.conclusion.conclude", interrupted)
    run = cli("run", task(), items(), "--judge", server.judge(), *fresh)
    assert (run.exit_code, "without --fresh" in run.stderr) == (1, bool(fresh))
