"""Learning a judge from a study's labels, from start to end."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from judges.backends.faults import Permanent
from judges.backends.learned.familiarity import Familiarity
from judges.backends.learned.heads import Weights
from judges.backends.learned.reader import Reader
from judges.backends.learned.readers import open_reader, reader_named
from judges.common.errors import InputError, JudgesError, count, listed, log
from judges.learning.agreement import Agreement
from judges.learning.examples import MAX_LABELS, Examples, read_all
from judges.learning.labels import MIN_LABELS, Labels, by_name, labels_from
from judges.learning.ridge import Design
from judges.learning.training import Training
from judges.output.table import Row
from judges.scores.answers import Answers
from judges.scores.members import PANEL
from judges.spec.learned import FAST, FORMAT_VERSION, Card, LabelsSpec, unlearnt_names
from judges.spec.task import OVERALL
from judges.spec.version import VERSION
from judges.stats.arrays import MIN_GROUPS, Floats, Ints, Mask, present


@dataclass(frozen=True)
class Learnt:
    """What came of a lesson."""

    labels: LabelsSpec
    rows: list[Row]  # of the table `learned`
    warnings: list[str]
    card: Card | None = None  # None where nothing was beyond chance
    weights: bytes = field(default=b"", repr=False)


class Lesson:
    """Making one checks the labels. Nothing is downloaded or read before `learn`."""

    def __init__(self, answers: Answers, source: str) -> None:
        self._answers = answers
        self._task = answers.task.model_copy(update={"examples": ()})
        self._labels: Labels = labels_from(answers, source)
        self._warnings: list[str] = []
        self._examples = Examples.labelled(answers, self._labels)
        if len(self._examples.rows) > MAX_LABELS:
            self._warnings.append(f"It learns from {MAX_LABELS:,} of the {len(self._examples.rows):,} labelled items.")
            self._examples = self._examples.only(range(MAX_LABELS))
        self._usable_labels(self._examples.folds(source))

    def _usable_labels(self, folds: Ints) -> dict[str, Floats]:
        """The examples' labels, under the names that have enough, and not all the same."""
        usable = {}
        for name, of_study in self._labels.by_name.items():
            labels = of_study[self._examples.rows]
            given = present(labels)
            if given.sum() >= MIN_LABELS and len(set(folds[given])) >= MIN_GROUPS and np.ptp(labels[given]) > 1e-9:
                usable[name] = labels
        if not usable:
            raise InputError(
                f"The labels from {self._labels.source} are all the same, or no dimension has {MIN_LABELS} of them in "
                f"{MIN_GROUPS} groups, so there is nothing to learn. Label more items, the poor ones among them."
            )
        return usable

    def learn(self, reader_name: str) -> Learnt:
        task, spec = self._task, reader_named(reader_name)
        try:
            design = self._read(open_reader(spec, task, keeps=True), spec.name == FAST)
        except Permanent as fault:
            raise JudgesError(f"The reader cannot be used: {fault.message}") from None
        examples, source = self._examples, self._labels.source
        folds = examples.folds(source)
        labels = self._usable_labels(folds)
        if few := [name for name in self._labels.by_name if name not in labels]:
            self._warnings.append(f"The labels of {listed(few)} are too few or all the same, and are left out.")
        training = Training(task, design, labels, folds)
        systems = self._answers.systems[examples.rows]
        agreement = Agreement(task, training, labels, self._panel(), self._tested(), examples.groups, systems)
        rows = [agreement.row(name) for name in dict.fromkeys([*([OVERALL] if task.scales else []), *labels])]
        groups = len(np.unique(examples.groups))
        about = LabelsSpec(source=source, items=len(examples.rows), groups=groups, scale=self._labels.scale)
        if not agreement.learnt:
            return Learnt(about, [row | {"learnt": False} for row in rows], self._warnings)

        familiarity = Familiarity.of(task, examples.fields, folds)
        weights = Weights(design.scaling, training.heads(agreement.learnt), familiarity).to_bytes()
        unlearnt = unlearnt_names(task, agreement.learnt)
        rows = [row | {"learnt": row["dimension"] not in unlearnt} for row in rows]
        card = Card(
            format_version=FORMAT_VERSION,
            version=VERSION,
            task=task,
            reader=spec,
            labels=about,
            learnt=agreement.learnt,
            agreement=rows,
            weights=hashlib.sha256(weights).hexdigest(),
            folds=dict(zip(examples.keys, folds.tolist(), strict=True)),
        )
        return Learnt(about, rows, self._warnings, card, weights)

    def _read(self, reader: Reader, is_fast: bool) -> Design:
        """An example that cannot be read is left out from here on, and so are its copies."""
        examples = self._examples
        originals, copies = zip(*examples.copies(self._task, is_fast), strict=True)
        size = len(examples.rows)
        log.info("Reading %s and %s altered copies.", count(size, "labelled item"), f"{len(copies):,}")
        features, faults = read_all(reader, self._task, [*examples.fields, *copies])
        kept = [place for place in range(size) if place not in faults]
        if len(kept) < size:
            why = next(fault.message for place, fault in faults.items() if place < size)
            self._warnings.append(f"{count(size - len(kept), 'labelled item')} cannot be read, and are left out: {why}")
        if features is None or len(kept) < MIN_LABELS:
            raise InputError(self._warnings[-1])
        self._examples = examples.only(kept)
        new_place = {place: new for new, place in enumerate(kept)}
        read = [original for place, original in enumerate(originals, size) if place not in faults]
        whole = [number for number, original in enumerate(read) if original in new_place]
        return Design(
            features.of_rows(np.arange(len(kept))),
            features.of_rows(len(kept) + np.array(whole, dtype=np.intp)),
            np.array([new_place[read[number]] for number in whole], dtype=np.intp),
        )

    def _tested(self) -> Mask:
        """Items that were rated for being disputed teach well, and are no fair test."""
        fair = self._answers.fair[self._examples.rows]
        if fair.sum() >= MIN_LABELS and len(set(self._examples.groups[fair])) >= MIN_GROUPS:
            return fair
        self._warnings.append(
            "Most of the labelled items were picked for being disputed, so these figures may not hold for other items."
        )
        return np.ones(len(fair), dtype=bool)

    def _panel(self) -> dict[str, Floats]:
        """The panel's answers for the examples. Its overall score is over the dimensions that the labels' is over."""
        answers, task = self._answers, self._task
        if not answers.voters or self._labels.source == PANEL or answers.voters == [self._labels.source]:
            return {}
        counted = [name for name in task.weights if name in self._labels.by_name] or list(task.weights)
        found = by_name(task, answers.combined[self._examples.rows], counted)
        return {name: found[name] for name in found if name not in answers.unlearnt_by(answers.voters)}
