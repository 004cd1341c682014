"""Verdicts on pairs as arrays, one per judge, with a row per pair."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from judges.items.items import Items
from judges.items.pairs import SHARE_OF_FIRST, Pair, from_key, has_empty_text, pair_digest, unordered
from judges.pairs.asking import pair_request_digest
from judges.spec.errors import count
from judges.spec.judge import VOTING
from judges.spec.options import command
from judges.spec.record import PairRecord
from judges.stats.aggregate import combine, pair_disputes
from judges.stats.arrays import Floats, Ints, Mask, codes, present, row_means
from judges.study.folder import Study
from judges.study.manifest import Member, PairsEntry
from judges.study.records import as_asked, fingerprint, read_records

# What is kept of a verdict: the share that it gives the text shown first, the same by probabilities, and its usage.
_VERDICT, _SHARE, _USAGE = 0, 1, slice(2, 5)
_Kept = tuple[float | None, ...]


@dataclass
class Preferences:
    """A preference is the share of a pair that goes to its first item: 1 is a win, 0.5 a tie, and NaN a gap."""

    entry: PairsEntry
    items: Items
    pairs: list[Pair]  # those that anyone was asked about, and those that an empty text forfeits
    given: dict[str, Floats]  # by judge: (pairs, the two orders, what is kept of a verdict)
    failed: dict[str, Mask]  # the pairs that a judge failed on, and has not finished since
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def row(self) -> dict[Pair, int]:
        return {pair: number for number, pair in enumerate(self.pairs)}

    @cached_property
    def system_names(self) -> list[str]:
        return self.items.systems()

    @cached_property
    def systems(self) -> Ints:
        """(pairs, 2): the system of each item."""
        number = {name: place for place, name in enumerate(self.system_names)}
        of_pairs = [[number[self.items[item_id].system] for item_id in pair] for pair in self.pairs]
        return np.array(of_pairs, dtype=np.intp).reshape(-1, 2)

    @cached_property
    def groups(self) -> Ints:
        return codes(self.items[a].group or a for a, _ in self.pairs)

    @cached_property
    def lengths(self) -> Floats:
        """(pairs, 2): the characters of each judged text, or NaN where the study does not have it."""
        judged = self.items.task.judged
        ids = {item_id for pair in self.pairs for item_id in pair}
        length = {item_id: len(self.items.fields(item_id).get(judged, "")) or np.nan for item_id in ids}
        lengths = np.array([[length[a], length[b]] for a, b in self.pairs], dtype=float).reshape(-1, 2)
        lengths[present(self.forfeits)] = 1  # a forfeit is no judge's liking for length
        return lengths

    @cached_property
    def forfeits(self) -> Floats:
        """The preference where a text is empty, and NaN elsewhere."""
        empty = np.array([[self.items[item_id].empty for item_id in pair] for pair in self.pairs]).reshape(-1, 2)
        return np.where(empty.any(axis=1), (1.0 - empty[:, 0] + empty[:, 1]) / 2, np.nan)

    def verdicts(self, label: str) -> Floats:
        """(pairs, 2): in each order, 1 where the text shown first won, 0.5 for a tie and 0 where it lost."""
        return self.given[label][:, :, _VERDICT]

    def usage(self, label: str) -> Floats:
        """A row per record: its input tokens, output tokens and milliseconds."""
        return self.given[label][~np.isnan(self.verdicts(label))][:, _USAGE]

    def of(self, label: str) -> Floats:
        """The mean of a judge's two verdicts. A person may have seen one order only; a model needs both."""
        shares = self.given[label][:, :, _SHARE]
        both = np.array([shares[:, 0], 1 - shares[:, 1]])
        return row_means(both) if self.entry.judges[label].judge.role == "human" else np.asarray(both.mean(axis=0))

    def mean_of(self, labels: Iterable[str]) -> Floats:
        given = [self.of(label) for label in labels]
        return row_means(np.reshape(given, (len(given), len(self.pairs))))

    @property
    def waiting(self) -> list[str]:
        """The members that lack too many pairs to vote."""
        return [label for label in self.entry.members(*VOTING) if label not in self.entry.voters]

    def disputes(self) -> Mask:
        return pair_disputes(np.array([self.of(label) for label in self.entry.first_stage(self.entry.voters)]))

    @cached_property
    def panel(self) -> Floats:
        """The mean of the members' preferences, wherever more than half of them have one."""
        entry = self.entry
        if not entry.voters:
            return np.full(len(self.pairs), np.nan)

        def preference_of(labels: list[str]) -> Floats:
            return combine(np.array([self.of(label) for label in labels]), False, entry.weights(labels))

        preferences = preference_of(entry.voters)
        if (first := entry.first_stage(entry.voters)) != entry.voters:
            preferences = np.where(self.disputes(), preferences, preference_of(first))
        return np.where(present(self.forfeits), self.forfeits, preferences)

    @cached_property
    def picked_for_dispute(self) -> Mask:
        """The pairs that people judged because they were disputed, and not by the luck of a draw."""
        picked = set(self.entry.disputed) - set(self.entry.random)
        return np.array([pair in picked for pair in self.pairs], dtype=bool)

    @cached_property
    def people(self) -> Floats:
        """The people's mean preference, on a fair sample of the pairs."""
        return np.where(self.picked_for_dispute, np.nan, self.mean_of(self.entry.members("human")))

    @cached_property
    def unfinished(self) -> Mask:
        """The pairs that a member was asked about, and on which the panel has no preference."""
        tried = np.zeros(len(self.pairs), dtype=bool)
        for label in self.entry.voters:
            tried |= self.failed[label] | ~np.isnan(self.verdicts(label)).all(axis=1)
        return tried & np.isnan(self.panel)


def _kept(record: PairRecord) -> _Kept:
    verdict = SHARE_OF_FIRST[record.verdict]
    chances = record.probabilities or {record.verdict: 1.0}
    share = sum(SHARE_OF_FIRST[name] * chance for name, chance in chances.items())
    return verdict, share, record.input_tokens, record.output_tokens, record.latency_ms


def preferences_from(
    entry: PairsEntry, items: Items, records: Mapping[str, Iterable[PairRecord]], failed: Mapping[str, Iterable[str]]
) -> Preferences:
    """`records` and the keys of `failed` calls are by judge."""
    kept = {label: {(each.first, each.second): _kept(each) for each in own} for label, own in records.items()}
    failed_pairs = {label: {unordered(from_key(key)) for key in keys} for label, keys in failed.items()}
    asked = {unordered(shown) for own in (*kept.values(), *failed_pairs.values()) for shown in own}
    forfeited = (pair for pair in entry.forfeited if set(pair) <= items.keys() and has_empty_text(items, pair))
    pairs = sorted(asked.union(forfeited))
    row = {pair: number for number, pair in enumerate(pairs)}
    given, still_failed = {}, {}
    for label, own in kept.items():
        given[label] = np.full((len(pairs), 2, _USAGE.stop), np.nan)
        for shown, values in own.items():
            given[label][row[unordered(shown)], int(shown != unordered(shown))] = values
        has_failed = np.array([pair in failed_pairs[label] for pair in pairs], dtype=bool)
        still_failed[label] = has_failed & np.isnan(given[label][:, :, _VERDICT]).any(axis=1)
    return Preferences(entry, items, pairs, given, still_failed)


def _is_current(key: str, mark: str | None, request: str | None, items: Items) -> bool:
    shown = from_key(key)
    if not all(item_id in items for item_id in shown):
        return False
    return mark is None or as_asked(mark) == fingerprint(request, pair_digest(items, shown))


def current_verdicts(study: Study, member: Member, items: Items, outdated: list[str]) -> Iterator[PairRecord]:
    """A judge's records that are about the texts and the rubric as they are now. The others' keys join `outdated`."""
    request = None if member.imported else pair_request_digest(items.task, member.judge)
    for record in read_records(study.root / member.files[0], PairRecord):
        if _is_current(record.item_id, record.fingerprint, request, items):
            yield record
        else:
            outdated.append(record.item_id)


def load_preferences(study: Study, entry: PairsEntry, items: Items) -> Preferences:
    entry.check_answerers()
    outdated: dict[str, list[str]] = {label: [] for label in entry.judges}
    records, failed = {}, {}
    for label, member in entry.judges.items():
        records[label] = current_verdicts(study, member, items, outdated[label])
        failed[label] = [
            failure["item_id"]
            for failure in study.file(member.files[0]).failures()
            if _is_current(failure["item_id"], failure["fingerprint"], member.request, items)
        ]
    preferences = preferences_from(entry, items, records, failed)
    if whose := [
        f"{count(len(outdated[label]), 'verdict')} of {label}" for label in entry.members() if outdated[label]
    ]:
        preferences.warnings.append(
            "The items or the rubric have changed since these verdicts on pairs, which are left out: "
            f"{', '.join(whose)}. {command('compare', 'TASK')} asks the panel again."
        )
    return preferences
