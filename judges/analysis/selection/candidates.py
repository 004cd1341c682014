"""The judges that a panel could be made of, with their votes on the labelled items or pairs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from judges.analysis.answers import Answers
from judges.analysis.references import PEOPLE
from judges.comparing.preferences import Preferences
from judges.spec.panel import Aggregate
from judges.spec.task import OVERALL
from judges.stats.accuracy import TIE
from judges.stats.aggregate import disputes, outcomes, pair_disputes
from judges.stats.arrays import Floats, Ints, Mask, present, row_means
from judges.stats.plans import Accuracy, Correlation, Judges, Measure, Votes
from judges.study.manifest import PanelEntry

MIN_COVERAGE = 0.8  # of the labelled items that the fullest judge answered
_DISPUTED_SHARES = (0.75, 0.5, 0.25, 0.1)  # a cascade's gap is tried where it leaves about so many items in dispute
_RUBRIC_TOKENS, _REPLY_TOKENS, _BYTES_PER_TOKEN = 400, 100, 4  # for judges whose records have no token counts


@dataclass(frozen=True)
class Candidates:
    entry: PanelEntry
    labels: list[str]
    left_out: list[str]  # for answering too few of the labelled items
    reference: str
    of_pairs: bool
    aggregate: Aggregate
    votes: Votes
    measure: Measure
    groups: Ints
    calls: Floats  # of each judge, for one item or pair
    tokens: Floats  # (judges, input and output), for one item or pair


def _stand_in(entry: PanelEntry, against: str | None, has_people: bool) -> str | None:
    """The judge whose answers take the place of people's."""
    if against or has_people:
        return against
    return next(iter(entry.members("baseline")), None)


def _covering(answered: Mapping[str, Mask], labelled: Mask) -> tuple[list[str], list[str], Mask]:
    """The judges that answered enough, those that did not, and the labelled rows that any of the first answered."""
    counts = {label: int((own & labelled).sum()) for label, own in answered.items()}
    most = max(counts.values(), default=0)
    kept = [label for label in counts if counts[label] and counts[label] >= MIN_COVERAGE * most]
    rows = labelled & np.any([answered[label] for label in kept], axis=0)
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


def from_scores(answers: Answers, against: str | None) -> Candidates | None:
    """None where no model has answered a labelled item."""
    ratings = answers.ratings
    task, entry = ratings.task, ratings.entry
    numeric = [dimension.numeric for dimension in task.dimensions.values()]
    nominal = [dimension.nominal for dimension in task.dimensions.values()]
    stand_in = _stand_in(entry, against, bool(entry.members("human")))
    if stand_in not in (None, *entry.judges):
        return None
    by_dimension = ratings.scores[stand_in] if stand_in else answers.people_at_random
    by_overall = by_dimension is None or any(not task.dimensions[name].nominal for name in task.weights)
    if by_dimension is not None:
        reference = ratings.overall(by_dimension) if by_overall else _decided(by_dimension, numeric)
    elif answers.references:
        reference = np.where(ratings.disputed, np.nan, answers.references[0].mean[OVERALL])
    else:
        return None
    labelled = np.asarray(~np.isnan(reference.reshape(len(reference), -1)).all(axis=1))
    labels, left_out, rows = _covering({label: ratings.answered(label) for label in _models(entry, stand_in)}, labelled)
    if not labels:
        return None
    aggregate: Aggregate = "mean" if by_overall else "median"
    if by_overall and answers.how == "expected" and all(entry.judges[label].judge.probabilities for label in labels):
        aggregate = "expected"
    plain = np.array([ratings.scores[label][rows] for label in labels])

    @cache
    def disputed(primaries: Judges, gap: float) -> Mask:
        return disputes(plain[list(primaries)], nominal, gap)

    @cache
    def gaps(primaries: Judges) -> list[float]:
        apart = np.nan_to_num(np.where(nominal, 0, np.ptp(plain[list(primaries)], axis=0))).max(axis=1)
        quantiles = np.quantile(apart, np.subtract(1, _DISPUTED_SHARES), method="lower")
        return sorted(set((np.ceil(np.round(quantiles * 100, 6)) / 100).tolist()))

    text_bytes = float(np.mean([item.size for item in ratings.items.values()]))
    return Candidates(
        entry,
        labels,
        left_out,
        stand_in or PEOPLE,
        False,
        aggregate,
        Votes(ratings.votes(aggregate, labels)[:, rows], numeric, aggregate == "median", disputed, gaps, 2),
        Correlation(reference[rows], ratings.overall) if by_overall else Accuracy(reference[rows], numeric),
        ratings.groups[rows],
        calls=np.array([len(numeric) if entry.judges[label].judge.template else 1 for label in labels], dtype=float),
        tokens=np.array([_tokens(ratings.usage_of(label), text_bytes) for label in labels]),
    )


def from_pairs(preferences: Preferences, against: str | None) -> Candidates | None:
    """None where no model has judged a labelled pair."""
    entry = preferences.entry
    stand_in = _stand_in(entry, against, bool(entry.members("human")))
    if stand_in not in (None, *entry.judges):
        return None
    reference = _decided((preferences.of(stand_in) if stand_in else preferences.people)[:, None], [True])
    answered = {label: present(preferences.of(label)) for label in _models(entry, stand_in)}
    labels, left_out, rows = _covering(answered, present(reference[:, 0]))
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
        stand_in or PEOPLE,
        True,
        "mean",
        Votes(given[:, :, None], [True], False, disputed, lambda _: [0], 1),
        Accuracy(reference[rows], [True], of_pairs=True),
        preferences.groups[rows],
        calls=np.full(len(labels), 2.0),
        tokens=2 * np.array([_tokens(preferences.usage(label), text_bytes) for label in labels]),
    )
