"""The table in docs/reference/limits.md has the limits that the code has."""

import re
from importlib import import_module

from judges import Judge, Task
from tests.helpers import ROOT

# Each row of the table, with the constants behind its figures, in their order.
STATED = {
    "a row, in any format": "spec.sizes: MAX_ROW_CHARACTERS MAX_ROW_VALUES MAX_DEPTH",
    "a `.json` file": "reading.rows.json_files: MAX_JSON_BYTES MAX_JSON_VALUES",
    "a workbook": "reading.rows.workbook: MAX_SHEET_BYTES MAX_SHEET_ROWS MAX_SHEET_TEXTS",
    "a workbook's XML for a row, a text or its styles": "spec.sizes: MAX_ROW_CHARACTERS MAX_ROW_VALUES",
    "a page of a Parquet file": "reading.rows.parquet_pages: MAX_PAGE_BYTES MAX_PAGE_VALUES",
    "blank lines, one after another": "reading.rows.row: MAX_BLANK_LINES",
    "invalid rows in a file": "reading.problems: MAX_INVALID",
    "the header's place in a CSV file or a sheet": "reading.rows.grid: TITLE_ROWS",
    "a cell of lists or dictionaries as Python prints them": "spec.paths: _LONGEST_PRINTED",
    "a cell with a question's options": "exams.question_rows: _LONGEST_OPTIONS",
    "a task, panel or audit file": "spec.yaml_files: MAX_BYTES MAX_VALUES MAX_EXPANDED MAX_DEPTH",
    "values of a `--by` column": "reading.slicing: MAX_VALUES",
    "an export to xlsx": "reporting.export: EXCEL_ROWS EXCEL_COLUMNS EXCEL_CELL",
    "a reply": "backends.connection: MAX_REPLY_BYTES",
    "a reply's tokens": "spec.judge: DEFAULT_MAX_TOKENS",
    "JSON objects in a reply": "scoring.verdict: MAX_OBJECTS",
    "a reason": "scoring.prompt: MAX_REASON",
    "errors marked in one text": "spec.answers.errors: MAX_ERRORS _MAX_SPAN _MAX_OCCURRENCE",
    "a server's rate limit": "engine.sender: LONGEST_RETRY_AFTER MAX_PAUSES",
    "systems compared in every pair": "analysis.pairs: MAX_SYSTEMS_FOR_ALL_PAIRS",
    "judges compared in every pair": "analysis.agreement: MAX_JUDGES_FOR_PAIRS",
    "a panel that `select` chooses": "stats.selection: MAX_SUBSET",
    "items on the page": "reporting.page.listing: MAX_ENTRIES MAX_TEXT MAX_REASON",
    "an altered text on the page": "reporting.page.audits: MAX_CHANGE",
    "a table on the page": "reporting.page.tables: MAX_ROWS",
    "a chart": "reporting.page.charts: MAX_ROWS",
}
UNITS = {"": 1, " MB": 2**20, " GB": 2**30}


def constants(where):
    module, names = where.split(": ")
    return [getattr(import_module(f"judges.{module}"), name) for name in names.split()]


def test_the_table_agrees_with_the_code():
    page = (ROOT / "docs" / "reference" / "limits.md").read_text(encoding="utf-8").partition("\n## ")[0]
    rows = re.findall(r"^\| (.+?) \| (.+?) \|", page, re.MULTILINE)[1:]
    stated = {
        name: [int(n.replace(",", "")) * UNITS[unit] for n, unit in re.findall(r"(\d[\d,]*)( [MG]B)?", limit)]
        for name, limit in rows
    }
    concurrency = Judge.model_fields["concurrency"].metadata
    assert stated == {name: constants(where) for name, where in STATED.items()} | {
        "a task's dimensions": [Task.model_fields["dimensions"].metadata[-1].max_length],
        "a judge's `concurrency`": [bound.le for bound in concurrency if hasattr(bound, "le")],
        "a question's options": [len(import_module("judges.exams.questions").LETTERS)],
    }


def test_every_limit_on_input_is_in_the_table():
    listed = {(where.split(": ")[0], name) for where in STATED.values() for name in where.split()[1:]}
    for path in [*(ROOT / "judges" / "reading").rglob("*.py"), *(ROOT / "judges" / "spec").rglob("*.py")]:
        module = ".".join(path.relative_to(ROOT / "judges").with_suffix("").parts)
        for name in re.findall(r"^(_?MAX_\w+) =", path.read_text(encoding="utf-8"), re.MULTILINE):
            assert (module, name) in listed
