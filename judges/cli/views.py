"""The tables that each command prints."""

from collections.abc import Callable, Sequence

import polars as pl

from judges.api.result import Result
from judges.auditing.scorecard import notes, scorecard_rows
from judges.auditing.tables import SCORECARD
from judges.changes.tables import CHANGES
from judges.cli.screen import say, say_lines
from judges.exams.sentences import KEYS
from judges.exams.tables import DETECTION, ERRORS, EXAM, EXAM_OF_ONE, ROBUSTNESS, SUSPECTS
from judges.output.table import Table
from judges.output.terminal import print_table
from judges.pairs.tables import ORDER_BIAS, PAIR_SLICES, STRENGTHS, VERDICTS
from judges.paper.tables import CHECK
from judges.people.tables import ACCURACY
from judges.scores.tables import CORRECTED_SHARES, RANKING, SHARES, SLICES
from judges.selection.sentences import main_alt_tests
from judges.selection.tables import ALT_TEST, SELECTION
from judges.study.tables import CALLS, CHECKS, ESTIMATE, ITEM_SCORES, QUESTION_SCORES


def print_result(command: str, result: Result) -> None:
    if "estimate" in result:
        _print(result, ESTIMATE)
    elif command in _VIEWS:
        _VIEWS[command](result)


def _print(result: Result, *tables: Table) -> None:
    """Print those of the tables that the result has."""
    for table in tables:
        if table.name in result:
            _print_by_task(table, result[table.name])


def _print_by_task(table: Table, frame: pl.DataFrame, title: str = "", spare: Sequence[str] = ()) -> None:
    if "task" not in frame:
        print_table(table, frame, title, spare)
        return
    for (task,), rows in frame.group_by("task", maintain_order=True):
        print_table(table, rows, f"{title or table.title}: {task}", spare)


def _rankings(result: Result) -> None:
    if "ranking" in result:
        ranking, declared = result["ranking"], RANKING.schema
        dimensions = [name for name, kind in ranking.schema.items() if kind.is_float() and declared.get(name) != kind]
        _print_by_task(RANKING.with_dimensions(dict.fromkeys(dimensions, "")), ranking, spare=dimensions)
    _print(result, STRENGTHS)
    _shares(result, SHARES)
    _print(result, SLICES, PAIR_SLICES)


def _judges(result: Result) -> None:
    """What new records show of the judges. Only the commands that write no page print it."""
    _print(result, ORDER_BIAS, ACCURACY)
    _shares(result, CORRECTED_SHARES)
    _print(result, SUSPECTS, DETECTION)


def _shares(result: Result, table: Table) -> None:
    """Pass rates, and for a task with no ranking, the choices that any system got."""
    if table.name not in result:
        return
    shares = result[table.name]
    question: list[str] = ["dimension"]
    unranked: pl.Expr | bool = "ranking" not in result
    if "task" in shares and not unranked:
        question, unranked = ["task", "dimension"], ~pl.col("task").is_in(result["ranking"]["task"].to_list())
    is_pass_rate = (pl.col("answer") == "yes").all().over(question)
    is_given = pl.col("share").max().over(*question, "answer") > 0
    _print_by_task(table, shares.filter(is_pass_rate | (is_given & unranked)))


def _unfinished(result: Result) -> None:
    if result["calls"]["failed"].sum() or result["calls"]["not_asked"].sum():
        _print(result, CALLS)


def _run(result: Result) -> None:
    _rankings(result)
    _judges(result)
    _unfinished(result)


def _audit(result: Result) -> None:
    has_no_verdict = pl.col("outcome").is_in(["reported", "not_testable"])  # a verdict's further figures: on the page
    for (judge,), findings in result["findings"].group_by("judge", maintain_order=True):
        rows = scorecard_rows(findings).with_columns(pl.when(has_no_verdict).then("beside"))
        print_table(SCORECARD, rows, f"Scorecard: {judge} (effects in scale points, or in shares of answers or pairs)")
        for note in notes(findings):
            say(f"{note['audit']}: {note['outcome'].replace('_', ' ')}{note['where']}. {note['advice']}")
            if note["observed"] and note["outcome"] != "pass":
                say(f"    {note['observed']}")
            if note["moved_most"] and note["outcome"] != "pass":
                say(f"    Moved most: {note['moved_most']}")
        say("")
    _unfinished(result)


def _exam(result: Result) -> None:
    if "exam" in result:
        exam = result["exam"]
        if exam["judge"].n_unique() == 1 and exam["subject"].n_unique() > 2:
            by_subject = exam.remove(subject="all").remove(subset="sound")
            for (subset,), rows in by_subject.group_by("subset", maintain_order=True):
                print_table(EXAM_OF_ONE, rows, f"By subject, on {subset} questions, by {KEYS[subset]}")
        for (subset,), rows in exam.filter(subject="all").group_by("subset", maintain_order=True):
            _accuracy(rows, subset, " (mean of subjects)" if "mean of subjects" in rows["average"] else "")
    if "errors" in result:
        errors = result["errors"]
        worst = errors.remove(subject="all").sort(pl.col("taken") > 0, "error_rate", descending=True)
        print_table(ERRORS, errors.filter(subject="all").vstack(worst))
    _print(result, ROBUSTNESS, SUSPECTS, DETECTION)
    _unfinished(result)


def _accuracy(exam: pl.DataFrame, subset: str, note: str = "") -> None:
    ranked = exam.filter(subject="all", subset=subset).sort("rank", nulls_last=True, maintain_order=True)
    _print_by_task(EXAM, ranked, f"Accuracy on {subset} questions, by {KEYS[subset]}{note}")


def _report(result: Result) -> None:
    """The rest is on the page."""
    _rankings(result)
    if "exam" in result:
        _accuracy(result["exam"], "all")
        _accuracy(result["exam"], "corrected")


def _select(result: Result) -> None:
    _print(result, SELECTION)
    if "alt_test" in result:
        print_table(ALT_TEST, main_alt_tests(result["alt_test"]))


def _show(result: Result) -> None:
    for name, value in result["item"].row(0, named=True).items():
        say_lines(f"{name}: {value}")
    printed: dict[str, str] = {}  # under which title each message was first printed
    for attempt in result["attempts"].to_dicts():
        title = f"{attempt['judge']}, {attempt['setup']}"
        say("")
        say(f"===== {title}")
        for message in attempt["messages"]:
            if message["content"] in printed:
                say(f"--- {message['role']} (the same as for {printed[message['content']]})")
            else:
                say_lines(f"--- {message['role']}\n{message['content']}")
                printed[message["content"]] = title
        for part in ("reasoning", "reply", "fault"):
            if attempt[part]:
                say_lines(f"--- {part}\n{attempt[part]}")
    say("")
    is_question = "verdicts" not in result
    _print(result, QUESTION_SCORES if is_question else ITEM_SCORES, VERDICTS)


def _tables(result: Result) -> None:
    _print(result, CHECK)
    if "differences" in result:
        for row in result["differences"].head(50).to_dicts():
            say("{table}, row {row}, column {column}: published '{published}', recomputed '{recomputed}'".format(**row))


_VIEWS: dict[str, Callable[[Result], None]] = {
    "run": _run,
    "compare": _run,
    "import": _judges,
    "audit": _audit,
    "exam": _exam,
    "report": _report,
    "select": _select,
    "diff": lambda result: _print(result, CHANGES),
    "check": lambda result: _print(result, CHECKS),
    "show": _show,
    "tables": _tables,
}
