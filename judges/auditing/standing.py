"""A study's audits, worked out from its current records."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from pydantic import ValidationError

from judges.auditing.alterations import Variant
from judges.auditing.evidence import Altered, Evidence, StudyEvidence
from judges.auditing.examples import examples
from judges.auditing.finding import Finding, Outcome
from judges.auditing.kinds.base import Audit, find
from judges.auditing.log import AuditEntry, altered_records, read_log
from judges.auditing.plan import with_a_rerun
from judges.auditing.scorecard import findings_frame
from judges.auditing.settings import earlier_audit, stored_audit
from judges.auditing.tables import EXAMPLES
from judges.common.errors import InputError
from judges.items.items import texts_digest
from judges.spec.config import explain
from judges.spec.record import ScoreRecord
from judges.study import layout
from judges.study.ratings import Ratings, numbers
from judges.study.store import Store


@dataclass(frozen=True)
class Audited:
    findings: list[Finding]
    frame: pl.DataFrame  # of the findings
    examples: pl.DataFrame  # of each audit's worst finding


class _Replay:
    """One entry of the log, with those of its records that are current."""

    def __init__(self, store: Store, shared: StudyEvidence, entry: AuditEntry) -> None:
        self.entry = entry
        self._store = store
        self._shared = shared
        self._ratings = shared.ratings
        self._member = shared.ratings.judges[entry.judge]

    @cached_property
    def _sample(self) -> list[str]:
        items = self._ratings.items
        sample = self.entry.sample(self._member, items)
        if self.entry.seed is None:  # the order is not known, and is most likely that of the default seed
            ids = [item.id for item in items.values() if not item.empty]
            place = {item_id: n for n, item_id in enumerate(items.spread_sample(ids, len(ids), 0))}
            sample.sort(key=lambda item_id: place.get(item_id, len(place)))
        return sample

    @cached_property
    def _audits(self) -> list[Audit]:
        task = self._ratings.task
        try:
            if self.entry.seed is None:
                return [earlier_audit(settings, task) for settings in self.entry.audits]
            return list(map(stored_audit, self.entry.audits))
        except ValidationError as error:
            path = self._store.root / layout.audit_log(task.name)
            raise InputError(f"{path}: {explain(error)[1]} Restore the file, or remove that audit's line.") from None

    @cached_property
    def _variants(self) -> dict[str, list[Variant]]:
        """By audit. An imported judge has none."""
        if not self.entry.plain:
            return {}
        items, seed = self._ratings.items, self.entry.seed or 0
        return {
            audit.name: [self._as_asked(variant) for variant in audit.variants(items, self._sample, seed)]
            for audit in with_a_rerun(self._audits, items.task)
        }

    def _as_asked(self, made: Variant) -> Variant:
        """A variant that was made just now, put right where the study's other items have changed what it draws."""
        items, marks = self._ratings.items, self.entry.altered.get(made.name, {})
        alike = {
            item_id
            for item_id in made.ids
            if marks.get(item_id, "").endswith(texts_digest(items.task, made.fields(item_id)))
        }
        ids = [item_id for item_id in self._sample if item_id in marks]
        return replace(
            made,
            ids=ids,
            fields=lambda item_id: made.fields(item_id) if item_id in alike else items.fields(item_id),
            kinds=self.entry.kinds.get(made.name, made.kinds if alike.issuperset(ids) else {}),
        )

    @cached_property
    def evidence(self) -> Evidence:
        variants = [variant for own in self._variants.values() for variant in own if variant.ids or not variant.repeat]
        return Evidence(self._shared, self.entry.judge, {variant.name: self._read(variant) for variant in variants})

    def _read(self, variant: Variant) -> Altered:
        ratings, label = self._ratings, self.entry.judge
        path = layout.audit_records(ratings.task.name, variant.name, self._store.stem(label))
        marks = {item_id: self.entry.altered[variant.name][item_id] for item_id in variant.ids}
        found = altered_records(self._store, path, marks)
        records = {item_id: ScoreRecord.model_validate(row) for item_id, row in found.items()}
        answers = np.full(ratings.scores[label].shape, np.nan)
        expected = answers.copy()
        for item_id, record in records.items():
            answers[ratings.row[item_id]] = numbers(ratings.task, record.scores)
            expected[ratings.row[item_id]] = numbers(ratings.task, record.expected_scores)
        return Altered(variant, expected if self._shared.expected else answers, answers, records)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of all its audits, since Holm's correction goes over them together."""
        return find(self.evidence, self._audits)

    def _records(self, audit: str) -> tuple[int, int]:
        """How many altered records an audit has now, and how many it ended with."""
        names = [variant.name for variant in self._variants.get(audit, ())]
        now = sum(len(self.evidence.altered[name].records) for name in names if name in self.evidence.altered)
        return now, sum(self.entry.answered.get(name, 0) for name in names)

    def settings(self, audit: str) -> tuple[bool, dict[str, object]]:
        """What an audit's finding depends on, apart from its sample."""
        return self.entry.expected, self.entry.audits[self.entry.names.index(audit)] | {"sample": None}

    def size(self, audit: str) -> int:
        return self._records(audit)[0]

    def fails(self, audit: str) -> bool:
        return any(finding.audit == audit and finding.outcome is Outcome.FAIL for finding in self.findings)

    def applies(self, audit: str) -> bool:
        """Whether the study still has anything that the audit measured."""
        if not self._ratings.answered(self.entry.judge).any():
            return False
        if not self._variants.get(audit):  # it reads plain scores alone
            return bool(self.entry.plain) or self._member.imported or not self._needs_calls(audit)
        now, then = self._records(audit)
        return bool(now or (self._sample and not then and self.entry.state != "started"))

    def _needs_calls(self, audit: str) -> bool:
        return bool(self._audits[self.entry.names.index(audit)].variants(self._ratings.items, [], 0))

    def is_whole(self, audit: str) -> bool:
        now, then = self._records(audit)
        asked = any(variant.ids for variant in self._variants.get(audit, ()))
        return self.entry.state == "finished" and now >= then and (now > 0 or not asked)


def _standing(replays: Sequence[_Replay], audit: str) -> _Replay | None:
    """The audit of this name with the most records stands, unless a whole one with other settings came after it.

    A `fail` gives way only to a later audit with as many records, never to an earlier one. An audit that was
    interrupted stands only where there is no other.
    """
    own = [replay for replay in reversed(replays) if audit in replay.entry.names and replay.applies(audit)]
    ended = [replay for replay in own if replay.entry.state != "started"]
    for place, whole in enumerate(ended):
        if whole.is_whole(audit):
            alike = [replay for replay in ended[place:] if replay.settings(audit) == whole.settings(audit)]
            ended = ended[:place] + alike
            break
    unsurpassed: list[_Replay] = []  # each has more records than all that came after it
    for replay in ended or own:
        if not unsurpassed or replay.size(audit) > unsurpassed[-1].size(audit):
            unsurpassed.append(replay)
    return max(unsurpassed, key=lambda replay: (replay.fails(audit), replay.size(audit)), default=None)


def _replays(store: Store, ratings: Ratings, entries: Iterable[AuditEntry]) -> Iterator[_Replay]:
    shared = {expected: StudyEvidence(ratings, expected) for expected in (False, True)}
    for entry in entries:
        if member := ratings.judges.get(entry.judge):
            yield _Replay(store, shared[entry.expected and member.judge.probabilities], entry)


def findings_of(store: Store, ratings: Ratings, entries: Iterable[AuditEntry]) -> list[Finding]:
    """The findings of just these audits."""
    return [finding for replay in _replays(store, ratings, entries) for finding in replay.findings]


def audit_results(store: Store, ratings: Ratings, of_pairs: Sequence[Finding] = ()) -> Audited:
    """Each judge's finding on each audit that it has been given, and then those on pairs."""
    replays = list(_replays(store, ratings, read_log(store, ratings.task.name)))
    found: list[Finding] = []
    shown: list[dict[str, str | None]] = []
    for label in ratings.judges:
        own = [replay for replay in replays if replay.entry.judge == label]
        names = dict.fromkeys(name for replay in own for name in replay.entry.names)
        standing = {name: _standing(own, name) for name in names}
        for replay in own:
            if audits := [name for name in names if standing[name] is replay]:
                findings = [finding for finding in replay.findings if finding.audit in audits]
                found += findings
                shown += examples(store, replay.evidence, findings)
    found += of_pairs
    return Audited(found, findings_frame(found), EXAMPLES.frame(shown))
