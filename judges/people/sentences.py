"""The panel against people and against a baseline, in sentences."""

from collections.abc import Iterator, Mapping

import polars as pl

from judges.output.table import Row
from judges.people.agreement import has_items_to_predict
from judges.scores.answers import Answers
from judges.scores.members import PANEL
from judges.spec.errors import count
from judges.spec.options import command
from judges.spec.task import OVERALL

Frames = Mapping[str, pl.DataFrame]


def _overall(frames: Frames, name: str) -> pl.DataFrame | None:
    frame = frames.get(name)
    return None if frame is None or frame.is_empty() else frame.filter(dimension=OVERALL)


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


def baseline_sentence(answers: Answers, frames: Frames) -> str:
    rows = _overall(frames, "baselines")
    if rows is None or rows["item_rho"][0] is None:
        return ""
    row = rows.row(0, named=True)
    sentence = f"Against {row['baseline']}, the panel's rank correlation on items is {_correlation(answers, row)}."
    if row["system_rho"] is not None:
        sentence += f" On the systems' means it is {row['system_rho']:z.2f}."
    return sentence


def people_sentence(answers: Answers, frames: Frames) -> str:
    rows = _overall(frames, "people")
    if rows is None:
        return ""
    rows = rows.filter(judge=PANEL, against="people", sample="random").drop_nulls("item_rho")
    if rows.is_empty():
        return ""
    sentence = f"Against people, the panel's rank correlation is {_correlation(answers, rows.row(0, named=True))}."
    contest = _overall(frames, "panel_or_person")
    if contest is None:
        return sentence
    pooled = _panel_and_person(contest, "panel_rho", "person_rho")
    within = _panel_and_person(contest, "panel_rho_within", "person_rho_within")
    if pooled:
        sentence += f" Set against the same other raters, the panel reaches {pooled[0]} and one person {pooled[1]}"
        if within and len(answers.system_names) > 1:
            sentence += f" (within a system, {within[0]} and {within[1]})"
        sentence += "."
    return sentence


def _panel_and_person(contest: pl.DataFrame, panel: str, person: str) -> list[str]:
    """Two columns' means over the people who have both, weighted by their items."""
    rows = contest.drop_nulls([panel, person])
    if rows.is_empty():
        return []
    return [f"{(rows[name] * rows['n']).sum() / sum(rows['n']):z.2f}" for name in (panel, person)]


def measures_sentence(frames: Frames) -> str:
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


def corrected_sentence(answers: Answers, frames: Frames) -> str:
    if answers.references and answers.people is None:
        return (
            "The people rated on another scale than the task's, so their ratings give correlations only. Offsets, "
            "agreement among them, their own ranking and means on their scale need ratings on the task's scale."
        )
    if answers.rated_by_choice:
        return (
            "The rated items are no random sample, since the panel answers them unlike the others. So nothing is "
            f"estimated on the people's scale. {command('review', 'TASK')} draws a random sheet."
        )
    rows = _overall(frames, "corrected")
    if rows is None:
        return ""
    rows = rows.drop_nulls("worth")
    if rows.is_empty():
        return ""
    rated = sum(rows["n"])
    effective = sum(rows["worth"])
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


def people_warnings(answers: Answers, frames: Frames) -> Iterator[str]:
    corrected = [name for name in ("corrected", "corrected_shares") if len(frames.get(name, ()))]
    if "corrected" not in frames and not corrected:
        return
    raters = answers.members("human")
    disputed = sum(
        any(answers.answered(label)[row] for label in raters) for row in answers.picked_for_dispute.nonzero()[0]
    )
    if disputed:
        yield (
            f"Ratings of {count(disputed, 'disputed item')} are no random sample, and are left out of the corrected "
            "estimates."
        )
    if corrected and answers.rated_off_sheet:
        yield (
            "The corrected estimates hold only if the rated items were drawn at random. Some came from no "
            f"{command('review')} sheet. The panel answers them like the others, and no more can be checked."
        )
