"""The tables that each command prints."""

from collections.abc import Callable, Sequence

import polars as pl

from judges.api.result import Result
from judges.auditing.scorecard import notes, scorecard_rows
from judges.cli.screen import say, say_lines
from judges.exams.sentences import KEYS
from judges.output.terminal import print_table
from judges.selection.sentences import main_alt_tests


def print_result(command: str, result: Result) -> None:
    if "estimate" in result:
        print_table("Estimate", result["estimate"], gap="unknown")
    elif command in _VIEWS:
        _VIEWS[command](result)


def _table(
    result: Result,
    name: str,
    title: str,
    *columns: str,
    digits: int = 2,
    most: int = 60,
    spare: Sequence[str] = (),
    where: pl.Expr | bool = True,
) -> None:
    """Print some rows of one frame, if the result has it: a table for each task."""
    if name not in result:
        return
    frame = result[name].filter(where)
    if "task" not in frame.columns:
        print_table(title, frame, columns, digits, most, spare=spare)
        return
    for (task,), rows in frame.group_by("task", maintain_order=True):
        print_table(f"{title}: {task}", rows.drop("task"), columns, digits, most, spare=spare)


def _ranking(result: Result) -> None:
    if "ranking" in result:
        first = ("rank", "system", "score", "ci_low", "n", "raw_score", "unscored")
        dimensions = [name for name in result["ranking"].columns if name not in first]
        _table(result, "ranking", "Ranking", *first, spare=dimensions)
    strengths = (
        "rank",
        "system",
        "strength",
        "ci_low",
        "win_rate",
        "n",
        "length_controlled",
        "unfinished",
        "linked_set",
    )
    _table(result, "strengths", "Strengths in pairs", *strengths)
    _shares(result, "shares", "Shares of each answer")
    _table(result, "slices", "Slices", "by", "value", "rank", "system", "score", "ci_low", "n")
    _table(result, "pair_slices", "Slices of the pairs")


def _judges(result: Result) -> None:
    """What new records show of the judges. Only the commands that write no page print it."""
    _table(result, "order_bias", "Each judge in both orders", digits=3)
    _table(result, "accuracy", "Accuracy against people", digits=3)
    _shares(result, "corrected_shares", "Shares, corrected by people's labels")
    _labels(result)


def _shares(result: Result, name: str, title: str) -> None:
    """Pass rates, and for a task with no ranking, the choices that any system got."""
    if name not in result:
        return
    question: list[str] = ["dimension"]
    unranked: pl.Expr | bool = "ranking" not in result
    if "task" in result[name].columns and not unranked:
        question, unranked = ["task", "dimension"], ~pl.col("task").is_in(result["ranking"]["task"].to_list())
    is_pass_rate = (pl.col("answer") == "yes").all().over(question)
    is_given = pl.col("share").max().over(*question, "answer") > 0
    columns = ("dimension", "answer", "system", "share", "ci_low", "n", "panel_share")
    _table(result, name, title, *columns, most=30, where=is_pass_rate | (is_given & unranked))


def _labels(result: Result) -> None:
    columns = ("item_id", "key", "agreed_answer", "agreeing", "examined", "panel_class", "people_class")
    _table(result, "suspects", "Doubtful questions", *columns, most=10)
    _table(result, "detection", "Flagged questions against people's labels")


def _unfinished(result: Result) -> None:
    if result["calls"]["failed"].sum() or result["calls"]["not_asked"].sum():
        _table(result, "calls", "Calls", "judge", "reused", "new", "failed", "not_asked")


def _run(result: Result) -> None:
    _ranking(result)
    _judges(result)
    _unfinished(result)


def _audit(result: Result) -> None:
    for (judge,), findings in result["findings"].group_by("judge", maintain_order=True):
        columns = ("audit", "dimension", "effect", "ci_low", "n", "failed_calls", "outcome", "beside")
        is_the_result = pl.col("outcome").is_in(
            ["reported", "not_testable"]
        )  # a test's further figures are on the page
        print_table(
            f"Scorecard: {judge} (effects in scale points, or in shares of answers or pairs)",
            scorecard_rows(findings).with_columns(pl.when(is_the_result).then("beside")),
            columns,
            most=1000,
        )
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
        marks = ("accuracy", "ci_low", "n", "unanswered")
        if exam["judge"].n_unique() == 1 and exam["subject"].n_unique() > 2:
            by_subject = exam.remove(subject="all").remove(subset="sound")
            for (subset,), rows in by_subject.group_by("subset", maintain_order=True):
                print_table(f"By subject, on {subset} questions, by {KEYS[subset]}", rows, ("subject", *marks), 3)
        for (subset,), rows in exam.filter(subject="all").group_by("subset", maintain_order=True):
            title = f"Accuracy on {subset} questions, by {KEYS[subset]}"
            if "mean of subjects" in rows["average"]:
                title += " (mean of subjects)"
            print_table(title, rows.sort("rank", nulls_last=True, maintain_order=True), ("rank", "judge", *marks), 3)
    if "errors" in result:
        errors = result["errors"]
        worst = errors.remove(subject="all").sort(pl.col("taken") > 0, "error_rate", descending=True)
        columns = ("subject", "flawed", "n", "error_rate", "ci_low", "taken", "flawed_taken")
        title = "Questions that people faulted, in the whole benchmark and among those that the judges took"
        print_table(title, errors.filter(subject="all").vstack(worst), columns, most=6)
    _table(result, "robustness", "Accuracy over wordings and rotations, by the benchmark's keys", digits=3)
    _labels(result)
    _unfinished(result)


def _report(result: Result) -> None:
    """The rest is on the page."""
    _ranking(result)
    if "exam" in result:
        ranked = Result(result.study, {"exam": result["exam"].sort("rank", nulls_last=True, maintain_order=True)})
        marks = ("rank", "judge", "accuracy", "ci_low", "n", "unanswered")
        whole = pl.col("subject") == "all"
        for subset in ("all", "corrected"):
            title = f"Accuracy on {subset} questions, by {KEYS[subset]}"
            _table(ranked, "exam", title, *marks, digits=3, where=whole & (pl.col("subset") == subset))


def _plans(result: Result) -> None:
    columns = ("plan", "judges", "agreement", "ci_low", "calls", "dollars", "chosen")
    _table(
        result,
        "selection",
        "Plans, on held-out groups (calls and dollars are for one item or pair)",
        *columns,
        digits=3,
    )


def _select(result: Result) -> None:
    _plans(result)
    if "alt_test" in result:
        print_table("Can it stand in for one of the people?", main_alt_tests(result["alt_test"]))


def _diff(result: Result) -> None:
    columns = ("system", "dimension", "old", "new", "change", "ci_low", "n", "outcome")
    _table(result, "changes", "Changes", *columns, most=200)


def _check(result: Result) -> None:
    print_table("Checks", result["checks"].drop("advice"))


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
    _table(result, "scores", "Scores", most=1000)
    _table(result, "verdicts", "Verdicts on pairs", most=1000)


def _tables(result: Result) -> None:
    _table(result, "check", "Published tables", "table", "cells", "differences", "result")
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
    "diff": _diff,
    "check": _check,
    "show": _show,
    "tables": _tables,
}
