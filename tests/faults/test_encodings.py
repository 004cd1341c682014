"""Text is UTF-8, or what the user names. Nothing is guessed."""

import gzip
from pathlib import Path

import pytest

import judges
from judges import InputError
from tests.helpers import TASK, cli, task

TURKISH = "Dağın başında ışık var."


def notes_of_the_study():
    return judges.export("notes", "out.jsonl")["rows"]["note"].to_list()


@pytest.mark.parametrize("name", ["f.csv", "f.csv.gz", "f.jsonl", "f.json"])
def test_one_stray_byte_is_refused_by_its_line(server, name):
    row = "t,Țest {}." if "csv" in name else '{{"topic": "t", "note": "Țest {}."}}'
    lines = [row.format(n).encode() for n in range(3000)]
    lines[0] = b"topic,note" if "csv" in name else lines[0]
    lines[2499] = lines[2499].replace(b".", b"\x92")
    content = b"\r\n".join(lines)
    Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    result = cli("run", task(), name, "--judge", f"m@{server.url}")
    assert result.exit_code != 0
    assert all(part in " ".join(result.output.split()) for part in (f"{name}, line 2500", "as UTF-8", "--encoding"))


@pytest.mark.parametrize("encoding", ["cp1254", "utf-16", "utf-16-le"])
def test_a_named_encoding_is_read(server, encoding):
    Path("f.csv").write_bytes(f"topic,note\nt,{TURKISH}\n".encode(encoding))
    with pytest.raises(InputError, match=r"f.csv, line \d: this is not UTF-8"):
        judges.run(TASK, "f.csv", judge=server.judge())
    judges.run(TASK, "f.csv", judge=server.judge(), encoding=encoding)
    assert notes_of_the_study() == [TURKISH]


def test_parallel_files_take_the_encoding(server):
    Path("topics.txt").write_bytes(b"t\n")
    Path("a.txt").write_bytes(TURKISH.encode("cp1254"))
    lines = {"topic": "topics.txt", "note": "a.txt"}
    with pytest.raises(InputError, match=r"a\.txt, line 1"):
        judges.run(TASK, lines=lines, judge=server.judge())
    judges.run(TASK, lines=lines, judge=server.judge(), encoding="cp1254")
    assert notes_of_the_study() == [TURKISH]


@pytest.mark.parametrize("name", ["klingon", "base64", ""])
def test_an_unknown_encoding_is_refused(server, name):
    with pytest.raises(InputError, match="is not known"):
        judges.run(TASK, [{"topic": "t", "note": "n"}], judge=server.judge(), encoding=name)


def test_a_task_file_has_one_fix():
    Path("t.yaml").write_bytes("name: notes\ninstructions: Évaluez.\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"t.yaml, line 2: this is not UTF-8 text. Save the file as UTF-8.$"):
        judges.Task.load("t.yaml")
