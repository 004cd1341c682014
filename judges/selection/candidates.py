"""The judges that a panel could be made of, with their votes on the labelled items or pairs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from judges.pairs.preferences import Preferences
from judges.scores.answers import Answers
from judges.scores.references import PEOPLE
from judges.spec.panel import Aggregate
from judges.spec.task import OVERALL
from judges.stats.accuracy import TIE
from judges.stats.aggregate import disputes, outcomes, pair_disputes
from judges.stats.arrays import Floats, Ints, Mask, present, row_means
from judges.stats.plans import Accuracy, Correlation, Judges, Measure, Votes
from judges.stats.selection import has_enough_labels
from judges.study.manifest import PanelEntry
from judges.study.ratings import overall_of

MIN_COVERAGE = 0.8  # of the labelled items that the fullest judge answered
_DISPUTED_SHARES = (0.75, 0.5, 0.25, 0.1)  # a cascade's gap is tried where it leaves about so many items in dispute
_RUBRIC_TOKENS, _REPLY_TOKENS, _BYTES_PER_TOKEN = 400, 100, 4  # for judges whose records have no token counts


@dataclass(frozen=True)
class Candidates:
    entry: PanelEntry
    labels: list[str]
    left_out: list[str]  # for answering too few of the labelled items
    reference: str
    ignored: list[str]  # the dimensions that play no part in the agreement
    of_pairs: bool
    aggregate: Aggregate
    votes: Votes
    measure: Measure
    groups: Ints
    calls: Floats  # of each judge, for one item or pair
    tokens: Floats  # (judges, input and output), for one item or pair


def _reference_model(entry: PanelEntry, against: str | None) -> str | None:
    """The judge whose answers take the place of people's. A baseline will do even once it has left the panel."""
    if against or entry.members("human"):
        return against
    baselines = [label for label, member in entry.judges.items() if member.judge.role == "baseline"]
    return next(iter([*entry.members("baseline"), *baselines]), None)


def _covering(
    entry: PanelEntry, answered: Mapping[str, Mask], labelled: Mask, groups: Ints
) -> tuple[list[str], list[str], Mask]:
    """The judges that answered enough, those that did not, and the labelled rows that any of the first answered.

    With too few labels to choose by, the candidates are just the present panel.
    """
    counts = {label: int((own & labelled).sum()) for label, own in answered.items()}
    most = max(counts.values(), default=0)
    kept = [label for label in counts if counts[label] and counts[label] >= MIN_COVERAGE * most]
    rows = labelled & np.any([answered[label] for label in kept], axis=0)
    if not has_enough_labels(groups[rows]):
        return [label for label in kept if label in entry.voters] or kept, [], rows
    return kept, [label for label in counts if label not in kept], rows


def _models(entry: PanelEntry, but: str | None) -> list[str]:
    """Those that have left the panel, or were only audited, are candidates too."""
    return [label for label, member in entry.judges.items() if member.judge.role != "human" and label != but]


def _tokens(usage: Floats, text_bytes: float) -> Floats:
    """The mean of a judge's records, or a guess from the length of the texts."""
    recorded = row_means(usage[:, :2])
    return np.where(np.isnan(recorded), [_RUBRIC_TOKENS + text_bytes / _BYTES_PER_TOKEN, _REPLY_TOKENS], recorded)


def _decided(reference: Floats, two_sided: list[bool]) -> Floats:
    """The reference's answers, with none where it is evenly split."""
    sided = outcomes(reference)
    return np.where(two_sided, np.where(sided == TIE, np.nan, sided), reference)


def _target(answers: Answers, model: str | None) -> tuple[Floats, list[str]] | None:
    """What the judges should agree with, and the dimensions that it covers.

    It is an overall score for each item if a scale was rated, and otherwise an answer for each item and dimension.
    """
    task = answers.task
    given = answers.scores.get(model) if model else answers.people_at_random
    if given is None:
        if model or not answers.references:
            return None
        return np.where(answers.picked_for_dispute, np.nan, answers.references[0].mean[OVERALL]), list(task.weights)
    rated = [name for name, column in zip(task.dimensions, given.T, strict=True) if present(column).any()]
    counted = [name for name in task.weights if name in rated]
    if any(name not in task.unordered for name in counted):
        return overall_of(task, given, counted), counted
    unordered = [name for name in task.unordered if name in rated]
    decided = _decided(given, two_sided=[dimension.numeric for dimension in task.dimensions.values()])
    return np.where([name in unordered for name in task.dimensions], decided, np.nan), unordered


def from_scores(answers: Answers, against: str | None) -> Candidates | None:
    """None where no model has answered a labelled item, or the labels are one score throughout."""
    task, entry = answers.task, answers.entry
    numeric = [dimension.numeric for dimension in task.dimensions.values()]
    nominal = [dimension.nominal for dimension in task.dimensions.values()]
    model = _reference_model(entry, against)
    if (target := _target(answers, model)) is None:
        return None
    reference, dimensions = target
    by_overall = reference.ndim == 1
    labelled = np.asarray(~np.isnan(reference.reshape(len(reference), -1)).all(axis=1) & ~answers.examples)
    answered = {label: answers.answered(label) for label in _models(entry, model)}
    labels, left_out, rows = _covering(entry, answered, labelled, answers.groups)
    if not labels or (by_overall and not np.ptp(reference[rows])):
        return None
    measure: Measure
    aggregate: Aggregate
    if by_overall:
        measure = Correlation(reference[rows], partial(overall_of, task, only=dimensions))
        has_expected = answers.aggregate == "expected" and all(
            entry.judges[label].judge.probabilities for label in labels
        )
        aggregate = "expected" if has_expected else "mean"
    else:
        measure, aggregate = Accuracy(reference[rows], two_sided=numeric), "median"
    plain = np.array([answers.scores[label][rows] for label in labels])

    @cache
    def disputed(primaries: Judges, gap: float) -> Mask:
        return disputes(plain[list(primaries)], nominal, gap)

    @cache
    def gaps(primaries: Judges) -> list[float]:
        apart = np.nan_to_num(np.where(nominal, 0, np.ptp(plain[list(primaries)], axis=0))).max(axis=1)
        quantiles = np.quantile(apart, np.subtract(1, _DISPUTED_SHARES), method="lower")
        return sorted(set((np.ceil(np.round(quantiles * 100, 6)) / 100).tolist()))

    text_bytes = float(np.mean([item.size for item in answers.items.values()]))
    given = answers.votes(aggregate, labels)[:, rows]
    return Candidates(
        entry,
        labels,
        left_out,
        reference=model or PEOPLE,
        ignored=[name for name in task.dimensions if name not in dimensions],
        of_pairs=False,
        aggregate=aggregate,
        votes=Votes(given, numeric, aggregate == "median", disputed, gaps, fewest_primaries=2),
        measure=measure,
        groups=answers.groups[rows],
        calls=np.array([len(numeric) if entry.judges[label].judge.template else 1 for label in labels], dtype=float),
        tokens=np.array([_tokens(answers.usage[label], text_bytes) for label in labels]),
    )


def from_pairs(preferences: Preferences, against: str | None) -> Candidates | None:
    """None where no model has judged a labelled pair."""
    entry = preferences.entry
    model = _reference_model(entry, against)
    if model not in (None, *entry.judges):
        return None
    reference = _decided((preferences.of(model) if model else preferences.people)[:, None], two_sided=[True])
    answered = {label: present(preferences.of(label)) for label in _models(entry, model)}
    labels, left_out, rows = _covering(entry, answered, present(reference[:, 0]), preferences.groups)
    if not labels:
        return None
    given = np.array([preferences.of(label)[rows] for label in labels])

    def disputed(primaries: Judges, _gap: float) -> Mask:
        return pair_disputes(given[list(primaries)])

    text_bytes = 2 * float(np.mean([item.size for item in preferences.items.values()]))
    return Candidates(
        entry,
        labels,
        left_out,
        reference=model or PEOPLE,
        ignored=[],
        of_pairs=True,
        aggregate="mean",
        votes=Votes(given[:, :, None], [True], median=False, disputes=disputed, gaps=lambda _: [0], fewest_primaries=1),
        measure=Accuracy(reference[rows], two_sided=[True], of_pairs=True),
        groups=preferences.groups[rows],
        calls=np.full(len(labels), 2.0),
        tokens=2 * np.array([_tokens(preferences.usage[label], text_bytes) for label in labels]),
    )
