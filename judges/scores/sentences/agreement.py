"""How far the judges agree, and why not, in sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import mean

import polars as pl

from judges.common.errors import count, some
from judges.common.options import option
from judges.output.table import Row
from judges.scores.agreement import ALPHA, PARTS, Diagnosis
from judges.scores.answers import Answers
from judges.spec.task import OVERALL
from judges.stats.arrays import FEW_GROUPS
from judges.stats.diagnosis import GOOD_ALPHA

FAIR_ALPHA = 0.4
SECOND_CAUSE_SHARE = 0.25
MIN_SCORES_TO_CALL_CONSTANT = 5
_NAMES = {
    Diagnosis.OFFSET: "an offset",
    Diagnosis.COMPRESSION: "compression",
    Diagnosis.DISAGREEMENT: "real disagreement",
    Diagnosis.CONSTANT_JUDGE: "a constant judge",
}
_PLAIN_READINGS = {
    Diagnosis.NO_VARIATION: "Every judge gives every item the same score.",
    Diagnosis.NO_OVERLAP: "No item has two scores.",
    Diagnosis.NONE: "The judges agree.",
    Diagnosis.CONSTANT_JUDGE: "Nearly every item gets the same score from {}, which holds alpha down whatever the "
    "others do.",
}


def _explained(cause: Diagnosis) -> str:
    meanings = {
        Diagnosis.OFFSET: ": some judges are more lenient than others",
        Diagnosis.COMPRESSION: f": some judges use a narrower part of the scale, so try {option('aggregate', 'mean')}",
        Diagnosis.DISAGREEMENT: " on which items are better, so one item's score says little",
    }
    return _NAMES[cause] + meanings.get(cause, "")


def with_readings(answers: Answers, frames: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The frame `diagnosis`, with each row put into words."""
    constant = frames["scale_use"].filter(pl.col("constant"), pl.col("judge").is_in(answers.comparable))
    readings = [_reading(row, constant) for row in frames["diagnosis"].to_dicts()]
    return frames["diagnosis"].with_columns(pl.Series("reading", readings))


def _reading(row: Row, constant: pl.DataFrame) -> str:
    cause = Diagnosis(row["cause"])
    if cause in _PLAIN_READINGS:
        return _PLAIN_READINGS[cause].format(some(constant.filter(dimension=row["dimension"])["judge"].to_list()))
    reading = f"Mostly {_explained(cause)}."
    if row["alpha"] >= GOOD_ALPHA:
        reading = f"The judges tell systems apart, but agree less within one. {reading}"
    for part in PARTS:
        if part is not cause and (row[f"{part}_share"] or 0) >= SECOND_CAUSE_SHARE:
            reading += f" Also {_NAMES[part]}."
    return reading


def agreement_sentence(answers: Answers, frames: Mapping[str, pl.DataFrame]) -> str:
    judges = len(answers.comparable)
    if judges < 2:
        is_alone = judges and not answers.members("baseline", "specialist", "human")
        return "One judge gave these scores, so there is no second opinion to check it against." if is_alone else ""
    task = answers.task
    rows = frames["agreement"].filter(pl.col("dimension").is_in(task.scales or list(task.dimensions)), statistic=ALPHA)
    defined = rows.drop_nulls("value")
    if defined.is_empty():
        return f"Agreement cannot be measured: {rows['reason'][0]}."
    pooled, within = defined["value"].to_list(), defined["alpha_within"].to_list()
    if len(answers.system_names) == 1:
        sentence = f"The {judges} judges agree {_level(pooled)} on single items (alpha {_span(pooled)})."
    elif None in within:
        sentence = (
            f"Over all systems, the {judges} judges' alpha is {_span(pooled)}. There are too few items, or too little "
            "variation, to tell how far they agree within a system."
        )
    else:
        alphas = f"{_span(within)} within a system, {_span(pooled)} pooled over systems"
        sentence = f"The {judges} judges agree {_level(within)} on single items (alpha {alphas})."
    weak = frames["agreement"].filter(pl.col("value") < GOOD_ALPHA, statistic=ALPHA).join(rows, "dimension", "anti")
    if len(weak) and min(pooled) >= GOOD_ALPHA:  # good figures for the scales would seem to cover the choices too
        sentence += f" On {some(weak['dimension'].to_list())}, alpha is only {_span(weak['value'].to_list())}."
    if (items := min(defined["n"])) <= FEW_GROUPS:
        return f"{sentence} That rests on only {count(items, 'item')}."
    return " ".join([sentence, *_main_cause(frames["diagnosis"])])


def _main_cause(diagnosis: pl.DataFrame) -> Iterator[str]:
    """The most common cause of low agreement. Its dimensions are named, unless it is the cause on all of them."""
    dimensions: dict[Diagnosis, list[str]] = {}
    for row in diagnosis.to_dicts():
        dimensions.setdefault(Diagnosis(row["cause"]), []).append(row["dimension"])
    if causes := [cause for cause in dimensions if cause in _NAMES]:
        main = max(causes, key=lambda cause: len(dimensions[cause]))
        if Diagnosis.NONE in dimensions:
            yield f"They agree well on {some(dimensions[Diagnosis.NONE])}."
        on_some = f"On {some(dimensions[main])}, the main cause of low agreement"
        yield f"{on_some if len(dimensions) > 1 else 'The main cause'} is {_explained(main)}."


def _level(alphas: list[float]) -> str:
    if min(alphas) >= GOOD_ALPHA:
        return "well"
    return "in part" if mean(alphas) >= FAIR_ALPHA else "little"


def _span(values: list[float]) -> str:
    lowest, highest = f"{min(values):z.2f}", f"{max(values):z.2f}"
    return lowest if lowest == highest else f"{lowest} to {highest}"


def agreement_warnings(answers: Answers, frames: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    if answers.partial_arbiters:
        yield (
            f"{some(answers.partial_arbiters)} saw only disputed items, so it votes but is left out of agreement and "
            "of each comparison of judges."
        )
        if answers.aggregate != "median" and answers.panel.by_option:
            remedy = f"Use the median with {option('arbiter', 'disputes')}."
            yield f"A mean takes in the arbiter's leniency on disputed items alone. {remedy}"
    if not len(frames.get("scale_use", ())):
        return
    constant = frames["scale_use"].filter(
        pl.col("constant"), pl.col("n") >= MIN_SCORES_TO_CALL_CONSTANT, pl.col("dimension") != OVERALL
    )
    by_dimensions = defaultdict(list)
    for label, dimensions in constant.group_by("judge", maintain_order=True).agg("dimension").rows():
        votes_by_probabilities = answers.aggregate == "expected" and label in answers.voters
        if label not in answers.partial_arbiters and not votes_by_probabilities:
            by_dimensions[some(dimensions)].append(label)
    for dimensions, labels in by_dimensions.items():
        yield f"Nearly every item gets the same score on {dimensions} from {some(labels)}, which is uninformative."
