"""The panel against people and against a baseline, in sentences."""

from collections.abc import Iterator, Mapping

import polars as pl

from judges.common.errors import count, some
from judges.common.options import command
from judges.output.table import Row
from judges.people.agreement import has_items_to_predict
from judges.people.straying_sentences import straying_sentence
from judges.scores.answers import Answers
from judges.spec.task import OVERALL
from judges.study.ratings import PANEL

_ByName = Mapping[str, pl.DataFrame]


def people_summary(answers: Answers, frames: _ByName) -> dict[str, str]:
    """By topic. One that there is no data for is empty."""
    return {
        "people": _people_sentence(answers, frames),
        "straying": straying_sentence(answers.task, frames["straying"]),
        "measures": _measures_sentence(frames),
        "corrected": _corrected_sentence(answers, frames),
        "baseline": _baseline_sentence(answers, frames),
        "accuracy": _accuracy_sentence(frames),
    }


def _overall(frames: _ByName, name: str, *needed: str, **equal: str) -> list[Row]:
    """A frame's rows on the overall score that have a figure in the `needed` columns, and these values."""
    frame = frames.get(name, pl.DataFrame())
    return frame.filter(dimension=OVERALL, **equal).drop_nulls(list(needed)).to_dicts() if len(frame) else []


def _correlation(answers: Answers, row: Row) -> str:
    items = count(row["n"], "item")
    if row["ci_low"] is not None:
        items += f"; 95% interval {row['ci_low']:z.2f} to {row['ci_high']:z.2f}"
    pooled = f"{row['item_rho']:z.2f}"
    if len(answers.system_names) == 1:
        return f"{pooled} ({items})"
    if row["rho_within"] is None:
        return f"{pooled} pooled over systems ({items}), and cannot be measured within a system"
    return f"{row['rho_within']:z.2f} within a system, and {pooled} pooled over systems ({items})"


def _baseline_sentence(answers: Answers, frames: _ByName) -> str:
    rows = _overall(frames, "baselines")
    if not rows or rows[0]["item_rho"] is None:
        return ""
    row = rows[0]
    figures = _correlation(answers, row)
    sentence = f"Against {row['baseline']}, the panel's rank correlation on items (Spearman's rho) is {figures}."
    if row["system_rho"] is not None:
        sentence += f" On the systems' means it is {row['system_rho']:z.2f}."
    return sentence


def _people_sentence(answers: Answers, frames: _ByName) -> str:
    """It is about the panel or, where there is none, about the first model."""
    judge = PANEL if answers.voters else next(iter(answers.against_people), PANEL)
    rows = _overall(frames, "people", "item_rho", judge=judge, against="people", sample="random")
    if not rows:
        return ""
    whose = "the panel" if judge == PANEL else judge
    sentence = f"Against people, {whose}'s rank correlation (Spearman's rho) is {_correlation(answers, rows[0])}."
    pooled = _panel_and_person(frames, "panel_rho", "person_rho")
    within = _panel_and_person(frames, "panel_rho_within", "person_rho_within")
    if pooled:
        sentence += f" Set against the same other raters, the panel's rho is {pooled[0]} and one person's {pooled[1]}"
        if within and len(answers.system_names) > 1:
            sentence += f" (within a system, {within[0]} and {within[1]})"
        sentence += "."
    return sentence


def _panel_and_person(frames: _ByName, *columns: str) -> list[str]:
    """Two columns' means over the people who have both, weighted by their items."""
    rows = _overall(frames, "panel_or_person", *columns)
    items = sum(row["n"] for row in rows)
    return [f"{sum(row[name] * row['n'] for row in rows) / items:z.2f}" for name in columns if rows]


def _measures_sentence(frames: _ByName) -> str:
    rows = frames.get("measures", pl.DataFrame())
    if rows.is_empty() or rows["judge"][0] != PANEL:
        return ""
    row = rows.row(0, named=True)
    clauses = []
    if row["pairs"] > 1:
        right = round(row["pairwise_accuracy"] * row["pairs"])
        clauses.append(f"orders {right:,} of {row['pairs']:,} pairs of systems as the people do")
    if row["span_f1"] is not None:
        clauses.append(f"marks the people's spans with an F1 of {row['span_f1']:.2f}, by character")
    return f"The panel {', and '.join(clauses)}." if clauses else ""


def _corrected_sentence(answers: Answers, frames: _ByName) -> str:
    if answers.rated_by_choice:
        return (
            "The rated items are no random sample, since the panel answers them unlike the others. So nothing is "
            "estimated on the people's scale, nor where the panel strays from them. "
            f"{command('review', 'TASK')} draws a random sheet."
        )
    if answers.references and answers.people is None:
        return (
            "The people rated on another scale than the task's, so only the order of their ratings is used. Offsets, "
            "agreement among them, their own ranking and means on their scale need ratings on the task's scale."
        )
    rows = _overall(frames, "corrected", "worth")
    if not rows:
        return ""
    rated, effective = (sum(row[name] for row in rows) for name in ("n", "worth"))
    if not has_items_to_predict(answers):
        return (
            "People rated all or nearly all of the scored items, so the systems' means on their scale are those of "
            f"the {rated:,} rated items, with no correction."
        )
    if round(effective) <= rated:
        return (
            f"For the systems' means on the people's scale, the {rated:,} rated items are as precise alone as with the "
            "panel's scores of the others."
        )
    return (
        f"For the systems' means on the people's scale, the panel makes the {rated:,} rated items as precise as about "
        f"{effective:,.0f} ({effective / rated - 1:+.0%}). With few ratings a system, that figure is rough."
    )


def _accuracy_sentence(frames: _ByName) -> str:
    """It is about the people where there are any, and else about the first baseline."""
    rows, whose = frames["accuracy"], "people"
    if rows.is_empty() and len(rows := frames["baseline_accuracy"]):
        whose = rows["baseline"][0]
        rows = rows.filter(baseline=whose)
    if rows.is_empty() or PANEL not in rows["judge"]:
        return ""
    figures = []
    for row in rows.filter(judge=PANEL).to_dicts():
        interval = "" if row["ci_low"] is None else f"; 95% interval {row['ci_low']:.2f} to {row['ci_high']:.2f}"
        figures.append(f"{row['accuracy']:.2f} on {row['dimension']} ({count(row['n'], 'answer')}{interval})")
    return f"Against {whose}, the panel's accuracy is {some(figures, 3)}."


def people_warnings(answers: Answers, frames: _ByName) -> Iterator[str]:
    corrected = [name for name in ("corrected", "corrected_shares") if len(frames.get(name, ()))]
    if "corrected" not in frames and not corrected:
        return
    if disputed := int((answers.picked_for_dispute & (answers.vote_counts(list(answers.members("human"))) > 0)).sum()):
        yield (
            f"Ratings of {count(disputed, 'disputed item')} are no random sample, and are left out of the corrected "
            "estimates."
        )
    if corrected and answers.rated_off_sheet:
        yield (
            "The corrected estimates hold only if the rated items were drawn at random. Some came from no "
            f"{command('review')} sheet. The panel answers them like the others, and no more can be checked."
        )
