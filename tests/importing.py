"""The reading of scores alone, with no study."""

from judges.importing.matching import match_scores
from judges.importing.raters import Raters
from judges.importing.score_table import ScoreTable
from judges.importing.source import Source
from judges.items.items import Items
from judges.spec.task import Task


def matched(task: Task, source: Source, items: Items | None = None) -> dict[str, dict[str, list]]:
    """The answers in a source, by rater and item."""
    found = match_scores(ScoreTable(source, task, Raters(source, {}, [])), items or Items(task), {})
    return {rater: {key: [*scored.answers.values()] for key, scored in found.of(rater)} for rater in found.by_rater}
