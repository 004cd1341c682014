"""How quickly oversized files are refused, under a cap of 4 GB:  python -m benchmarks.limits [NAME...]"""

import gzip
import multiprocessing
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

MB = 1_000_000
ROW = '{"source": "s", "translation": '
DEEP = "[" * 300 + "]" * 300


def text(start, repeated, megabytes, end=""):
    def write(path):
        with (gzip.open if path.suffix == ".gz" else open)(path, "wt") as file:
            file.write(start)
            for _ in range(megabytes):
                file.write(repeated * (MB // len(repeated)))
            file.write(end)

    return write


def workbook(part, mark, repeated, megabytes):
    """A sound workbook, with a filling put before a mark in one of its parts."""

    def write(path):
        import xlsxwriter

        with xlsxwriter.Workbook("sound.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["source", "translation"])
            sheet.write_row(1, 0, ["s", "MARK"])
        with zipfile.ZipFile("sound.xlsx") as sound, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as filled:
            for name in sound.namelist():
                before, found, after = sound.read(name).partition(mark)
                with filled.open(name, "w") as file:
                    file.write(before)
                    for _ in range(megabytes if name.endswith(part) else 0):
                        file.write(repeated * (MB // len(repeated)))
                    file.write(found + after)

    return write


def columnar(kind):
    def write(path):
        import numpy as np
        import pyarrow as pa
        import pyarrow.parquet as pq

        if kind == "cell":
            column = pa.array(["a" * 400 * MB])
        elif kind == "list":
            column = pa.ListArray.from_arrays([0, 50 * MB], np.zeros(50 * MB, np.int64))
        else:
            column = pa.array([1])
            for _ in range(300):
                column = pa.StructArray.from_arrays([column], ["a"])
        table = pa.table({"source": ["s"], "translation": ["t"], "extra": column})
        if path.suffix == ".parquet":
            pq.write_table(table, path, compression="zstd", store_schema=False)
            return
        with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as file:
            file.write(table)

    return write


def program(value):
    rows = f'[{{"source": "s", "translation": "t", "extra": {value}}}]'
    call = f"judges.run('translation', {rows}, judge=sys.argv[1], dry_run=True)"
    lines = ["import functools, judges, sys", "try:", f"    {call}", "except judges.InputError as error:"]
    return text("\n".join([*lines, "    raise SystemExit(str(error))"]), "", 0)


CASES = {
    "lists.json.gz": text("[", "[],", 200, "[]]"),
    "cell.json.gz": text(f'[{ROW}"', "a", 400, '"}]'),
    "deep.json": text(f'[{ROW}"t", "extra": {DEEP}}}]', "", 0),
    "cell.jsonl.gz": text(f'{ROW}"', "a", 400, '"}'),
    "lists.jsonl.gz": text(f"{ROW}[", "[],", 15, "[]]}"),
    "rows.jsonl.gz": text(f'{ROW}"t"}}\n', "[]\n", 200),
    "blank.jsonl.gz": text("", "\n", 400),
    "deep.jsonl": text(f'{ROW}"t", "extra": {DEEP}}}', "", 0),
    "cell.csv.gz": text("source,translation\ns,", "a", 400),
    "lines.csv.gz": text('source,translation\ns,"', "a\n", 400, '"'),
    "commas.csv.gz": text("source,translation\ns,t", ",", 15),
    "rows.tsv.gz": text("source\ttranslation\n", "s\t\n", 30),
    "line.txt": text("", "a", 400),
    "text.yaml": text(f"name: &a {'a' * 400_000}\ninstructions: [{'*a, ' * 40_000}]", "", 0),
    "lists.yaml": text("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "", 0),
    "values.yaml": text("name: [", "a,", 1, "]"),
    "text.xlsx": workbook("sharedStrings.xml", b"MARK", b"a", 400),
    "texts.xlsx": workbook("sharedStrings.xml", b"</sst>", b"<si/>", 400),
    "cells.xlsx": workbook("sheet1.xml", b"</row>", b"<c/>", 200),
    "styles.xlsx": workbook("styles.xml", b"</fonts>", b"<font/>", 400),
    "cell.parquet": columnar("cell"),
    "list.parquet": columnar("list"),
    "deep.parquet": columnar("deep"),
    "cell.arrow": columnar("cell"),
    "list.arrow": columnar("list"),
    "cell.py": program("'a' * 400_000_000"),
    "lists.py": program("functools.reduce(lambda inner, _: [inner, inner], range(40), 0)"),
    "deep.py": program("functools.reduce(lambda inner, _: [inner], range(300), 0)"),
}


def command(path, judge):
    if path.suffix == ".py":
        return [sys.executable, path, judge]
    given = {
        ".yaml": [path],
        ".txt": ["translation", "--lines", f"source={path}", "--lines", f"translation={path}"],
    }.get(path.suffix, ["translation", path])
    return [sys.executable, "-m", "judges", "run", *given, "--judge", judge, "--dry-run"]


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def measure(name, judge):
    path = Path(name)
    # Another process writes the file, since a child starts with its parent's peak of memory.
    writer = multiprocessing.get_context("fork").Process(target=CASES[name], args=(path,))
    writer.start()
    writer.join()
    start = time.monotonic()
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command(path, judge), preexec_fn=cap, **output) as child:
        said = " ".join(child.stdout.read().decode().split())
        _, status, usage = os.wait4(child.pid, 0)
    seconds, megabytes = time.monotonic() - start, usage.ru_maxrss / 1024
    is_refused = os.waitstatus_to_exitcode(status) > 0 and "Traceback" not in said
    verdict = "ok" if is_refused and seconds < 10 and megabytes < 700 else "MISSED"
    print(
        f"{name:16}{path.stat().st_size:>12,} B{seconds:6.1f} s{megabytes:6.0f} MB  {verdict}  {said[:110]}", flush=True
    )
    path.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, socket.socket() as idle:
        idle.bind(("127.0.0.1", 0))  # the judge's address, at which nothing answers
        os.chdir(folder)
        for case in sys.argv[1:] or CASES:
            measure(case, f"m@http://127.0.0.1:{idle.getsockname()[1]}/v1")
