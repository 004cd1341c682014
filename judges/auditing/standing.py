"""A study's audits, worked out from its current records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from pydantic import ValidationError

from judges.auditing.alterations import Variant
from judges.auditing.evidence import Altered, Evidence, StudyEvidence
from judges.auditing.finding import Finding, Outcome
from judges.auditing.kinds.base import find
from judges.auditing.log import AuditEntry, altered_records, read_log
from judges.auditing.scorecard import examples
from judges.auditing.settings import earlier_audit, stored_audit, with_a_rerun
from judges.auditing.tables import EXAMPLES
from judges.common.errors import InputError
from judges.items.items import Items, texts_digest
from judges.spec.config import explain
from judges.spec.record import ScoreRecord
from judges.study import layout
from judges.study.ratings import Ratings, numbers
from judges.study.store import Store


def _in_drawn_order(entry: AuditEntry, items: Items, sample: list[str]) -> list[str]:
    """An earlier release did not keep the order, which is most likely that of the default seed."""
    if entry.seed is not None:
        return sample
    ids = [item.id for item in items.values() if not item.empty]
    place = {item_id: n for n, item_id in enumerate(items.spread_sample(ids, len(ids), 0))}
    return sorted(sample, key=lambda item_id: place.get(item_id, len(place)))


class _Replay:
    """One entry of the log, with those of its records that are current."""

    def __init__(self, store: Store, shared: StudyEvidence, entry: AuditEntry) -> None:
        self.entry, self._store, self._ratings = entry, store, shared.ratings
        items, member = shared.ratings.items, shared.ratings.judges[entry.judge]
        self._sample = _in_drawn_order(entry, items, entry.sample(member, items))
        try:
            has_settings = entry.seed is not None
            self._audits = [stored_audit(of) if has_settings else earlier_audit(of, items.task) for of in entry.audits]
        except ValidationError as error:
            path = store.root / layout.audit_log(items.task.name)
            raise InputError(f"{path}: {explain(error)[1]} Restore the file, or remove that audit's line.") from None
        self._variants = {  # an imported judge has none
            audit.name: list(map(self._as_asked, audit.variants(items, self._sample, entry.seed or 0)))
            for audit in (with_a_rerun(self._audits, items.task) if entry.plain else ())
        }
        expected = entry.expected and member.judge.probabilities
        variants = [variant for own in self._variants.values() for variant in own if variant.ids or not variant.repeat]
        altered = {variant.name: self._read(variant, expected) for variant in variants}
        self.evidence = Evidence(shared, entry.judge, altered, expected)

    def _as_asked(self, made: Variant) -> Variant:
        """A variant that was made just now, put right where the study's other items have changed what it draws."""
        items, marks = self._ratings.items, self.entry.altered.get(made.name, {})
        ids = [item_id for item_id in self._sample if item_id in marks]
        alike = {each for each in made.ids if marks.get(each, "").endswith(texts_digest(items.task, made.fields(each)))}
        return replace(
            made,
            ids=ids,
            fields=lambda item_id: made.fields(item_id) if item_id in alike else items.fields(item_id),
            kinds=self.entry.kinds.get(made.name, made.kinds if alike.issuperset(ids) else {}),
        )

    def _read(self, variant: Variant, as_expected: bool) -> Altered:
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
        return Altered(variant, expected if as_expected else answers, answers, records)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of all its audits, since Holm's correction goes over them together."""
        return find(self.evidence, self._audits)

    def candidates(self) -> Iterator["_Candidate"]:
        """Those of its audits that measured anything which the study still has."""
        entry, ratings = self.entry, self._ratings
        for settings, audit in zip(entry.audits, self._audits, strict=True):
            variants = self._variants.get(audit.name, [])
            asked = [self.evidence.altered[variant.name] for variant in variants if variant.ids]
            now = sum(len(altered.records) for altered in asked)
            then = sum(entry.answered.get(variant.name, 0) for variant in variants)
            if variants:
                applies = bool(now or (self._sample and not then and entry.state != "started"))
            else:  # it reads plain scores alone
                imported = ratings.judges[entry.judge].imported
                applies = bool(entry.plain) or imported or not audit.variants(ratings.items, [], 0)
            if applies:
                is_whole = entry.state == "finished" and now >= then and (now > 0 or not asked)
                yield _Candidate(self, audit.name, (entry.expected, settings | {"sample": None}), now, is_whole)


@dataclass(frozen=True)
class _Candidate:
    """One audit in one entry of the log. Of those that share a judge and a name, one stands."""

    replay: _Replay
    audit: str
    settings: object  # what its findings depend on, apart from its sample
    size: int  # the altered records that it has now
    is_whole: bool  # it finished, and has lost none of them

    @property
    def fails(self) -> bool:
        return any(each.audit == self.audit and each.outcome is Outcome.FAIL for each in self.replay.findings)


def _standing(latest_first: Sequence[_Candidate]) -> _Candidate:
    """The audit with the most records stands, unless a whole one with other settings came after it.

    A `fail` gives way only to a later audit with as many records, never to an earlier one. An audit that was
    interrupted stands only where there is no other.
    """
    ended = [each for each in latest_first if each.replay.entry.state != "started"]
    if whole := next((each for each in ended if each.is_whole), None):
        place = ended.index(whole)
        ended[place:] = [each for each in ended[place:] if each.settings == whole.settings]
    unsurpassed: list[_Candidate] = []  # each has more records than all that came after it
    for each in ended or latest_first:
        if not unsurpassed or each.size > unsurpassed[-1].size:
            unsurpassed.append(each)
    return max(unsurpassed, key=lambda each: (each.fails, each.size))


def findings_of(store: Store, ratings: Ratings, entries: Iterable[AuditEntry]) -> list[Finding]:
    """The findings of just these audits."""
    shared = StudyEvidence(ratings)
    return [finding for entry in entries for finding in _Replay(store, shared, entry).findings]


def audit_results(store: Store, ratings: Ratings) -> tuple[list[Finding], pl.DataFrame]:
    """Each judge's findings on each audit that it has been given, and the examples of each audit's worst one."""
    shared, log = StudyEvidence(ratings), read_log(store, ratings.task.name)
    found: list[Finding] = []
    shown: list[dict[str, str | None]] = []
    for label in ratings.judges:
        own = [_Replay(store, shared, entry) for entry in log if entry.judge == label and ratings.answered(label).any()]
        by_audit = defaultdict(list)
        for replay in reversed(own):
            for candidate in replay.candidates():
                by_audit[candidate.audit].append(candidate)
        standing = {audit: _standing(candidates).replay for audit, candidates in by_audit.items()}
        for replay in (replay for replay in own if replay in standing.values()):
            findings = [finding for finding in replay.findings if standing.get(finding.audit) is replay]
            found += findings
            shown += examples(store, replay.evidence, findings)
    return found, EXAMPLES.frame(shown)
