"""A system of parallel files keeps its name, whatever files come later."""

from pathlib import Path

import pytest

import judges
from judges import InputError
from tests.helpers import TASK


@pytest.fixture
def run(server):
    Path("topics.txt").write_text("One\nTwo\n")

    def systems_after(*names, add=False):
        for path in map(Path, names):
            path.parent.mkdir(exist_ok=True)
            if not path.exists():
                path.write_text(f"{path.as_posix()}\n{path.as_posix()}\n")
        judges.run(TASK, lines={"topic": "topics.txt", "note": names}, judge=server.judge(), add=add)
        return dict(judges.export("notes", "out.csv")["rows"].select("system", "note").rows())

    return systems_after


@pytest.mark.parametrize("add", [False, True])
def test_a_second_file_of_one_name_renames_nothing(run, server, add):
    before = run("old/alpha.txt", "old/beta.txt")
    for _ in range(2):
        assert run("new/alpha.txt", "old/alpha.txt", "old/beta.txt", add=add) == before | {"new": "new/alpha.txt"}
    assert (before, len(server.asked)) == ({"alpha": "old/alpha.txt", "beta": "old/beta.txt"}, 6)


def test_a_system_keeps_its_folder_s_name_when_it_is_alone(run):
    assert set(run("x/out.txt", "y/out.txt")) == {"x", "y"}
    assert run("x/out.txt") == {"x": "x/out.txt"}


def test_where_either_file_could_be_the_study_s_system_it_is_refused(run):
    run("old/alpha.txt")
    Path("old/alpha.txt").write_text("Edited.\nToo.\n")
    with pytest.raises(InputError, match="a system 'alpha' with other texts"):
        run("old/alpha.txt", "new/alpha.txt")


def test_a_changed_line_is_not_added_as_a_second_text(run):
    Path("a.txt").write_text("First.\nSecond.\n")
    run("a.txt")
    Path("topics.txt").write_text("Two\nOne\n")
    Path("a.txt").write_text("Edited.\nFirst.\n")
    with pytest.raises(InputError, match=r"line 1 of a\.txt: the study has another text under the id '1/a'"):
        run("a.txt", add=True)
