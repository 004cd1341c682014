"""The changes that can be made to one task of a study. `Study.updating_task` makes several of them as one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import orjson

from judges.importing.scores import Scored
from judges.items.items import Items
from judges.items.pairs import Pair, from_key, pair_digest, unordered
from judges.spec.errors import count, log, some
from judges.spec.judge import Judge
from judges.spec.options import option
from judges.spec.panel import Aggregate, TaskPanel
from judges.spec.record import PairRecord, Record
from judges.spec.task import SHORT_NAMES, Task
from judges.spec.text import digest
from judges.study import layout
from judges.study.audit_log import keep_earlier_audits
from judges.study.carrying import ItemChange, follow_task, with_earlier_answers
from judges.study.disk import read_lines, read_objects
from judges.study.importing import Keys, imported_lines, imported_preference, imported_record
from judges.study.manifest import (
    LastComparison,
    Manifest,
    Member,
    PairsEntry,
    PanelEntry,
    Reviews,
    Selecting,
    TaskEntry,
)
from judges.study.page import remove_page
from judges.study.records import fingerprint
from judges.study.stored_calls import StoredCalls
from judges.study.superseding import reconcile, set_aside, start_afresh
from judges.study.transaction import Transaction

_OF_THE_PAPER = re.compile(r"table\d_\w+\.(csv|md|tex)|tf\d_\w+_(agreement\.json|summary\.csv)")
OUTDATED = "outdated"  # in place of the digest of a request, so that no record has it


class TaskUpdate:
    def __init__(self, manifest: Manifest, files: Transaction, task: Task) -> None:
        self._manifest = manifest
        self._files = files
        self._name = task.name
        self._entry = manifest.tasks.setdefault(task.name, TaskEntry(task=task))
        keep_earlier_audits(files, manifest, task.name)

    def set_items(self, items: Items, old: Items | None) -> None:
        """Make these the items, and their task the task. Records that this outdates count again if it is undone."""
        self._remove_results()
        change = ItemChange(self._entry.task, old, items)
        if change.ids or self._entry.task != items.task:
            self._files.remove(layout.findings(self._name))
            self._files.remove(layout.examples(self._name))
        for label, member in self._entry.judges.items():
            if member.imported:
                self._carry_over(label, member, items.task, change)
            else:
                _follow_rubric(member, self._entry.task, items.task)
        if items.skipped is not None:
            self._entry.skipped = items.skipped
        self._entry.task = items.task
        self._entry.lowest = [item_id for item_id in self._entry.lowest if item_id in items and items[item_id].empty]
        if old is items or (old and old.same_as(items) and old.has_same_rows(items)):
            return
        if leaving := [item_id for item_id in old or () if item_id not in items]:
            log.warning(
                "These items leave out %s of the study's, whose records no longer count. To keep them, pass %s.",
                f"{len(leaving):,}",
                option("add", True),
            )
        path = layout.samples(self._name)
        lost = change.ids if old and not self._entry.published else None
        self._keep_earlier(path, lost)
        if old and lost is not None:
            lost = lost | items.with_other_cells(old)
        self._keep_earlier(layout.rows(self._name), lost)
        self._files.write(path, items.lines())
        self._files.write(layout.rows(self._name), items.row_lines())
        if old:
            old.close()  # Windows cannot replace an open file

    def _remove_results(self) -> None:
        """The command writes the tables again when it ends. If it is killed first, no stale ones are left."""
        remove_page(self._files)
        for path in layout.results_of(self._name):
            self._files.remove(path)
        if self._name in SHORT_NAMES:
            for path in () if self._entry.published else layout.paper_summaries(self._name):
                if self._files.current(layout.PAPER_TABLES / path.name).exists():  # else it came with the study
                    self._files.remove(path)
            for file in (self._files.root / layout.PAPER_TABLES).glob("*.*"):
                if _OF_THE_PAPER.fullmatch(file.name):
                    self._files.remove(layout.PAPER_TABLES / file.name)

    def _carry_over(self, label: str, member: Member, task: Task, change: ItemChange) -> None:
        paths = list(map(PurePosixPath, member.files))
        waiting = layout.waiting(self._name, self._manifest.stem(label))
        before, after = (of.as_rated(member.scale, member.whole_item) for of in (self._entry.task, task))
        follow_task(self._files, [*paths, waiting], before, after)
        moved = change.follow(self._files, paths, waiting)
        if moved > 0:
            log.info(
                "%s: %s of items that have left or changed wait in %s, and count again if those come back.",
                label,
                count(moved, "record"),
                self._files.root / waiting,
            )

    def _keep_earlier(self, path: PurePosixPath, ids: set[str] | None) -> None:
        """Keep the lines of these items, or the whole file, under superseded/."""
        earlier = self._files.current(path)
        if not earlier.exists() or ids == set():
            return
        lines = read_lines(earlier)
        if ids:
            lines = (line for line in lines if line.strip() and str(orjson.loads(line)["item_id"]) in ids)
        self._files.write(PurePosixPath("superseded", f"{earlier.stat().st_mtime_ns}.{path.name}"), lines)

    def set_panel(
        self,
        panel: TaskPanel,
        stored: Iterable[StoredCalls[Any]],
        fresh: bool = False,
        dispute_gap: float | None = None,
    ) -> None:
        """Make these judges the members. Imported baselines, specialists and people stay."""
        self._set_members(self._entry, panel, stored, fresh, dispute_gap)
        self._entry.system_families = dict(panel.system_families)
        self._entry.dropped = {}
        self._entry.published = False

    @property
    def _pairs(self) -> PairsEntry:
        if self._entry.pairs is None:
            self._entry.pairs = PairsEntry()
        return self._entry.pairs

    def set_pair_panel(self, panel: TaskPanel, stored: Iterable[StoredCalls[Any]], fresh: bool, chosen: bool) -> None:
        """Make these the judges that compare the items. Those that score them stay as they are."""
        self._set_members(self._pairs, panel, stored, fresh, panel.dispute_gap)
        self._entry.system_families |= panel.system_families
        self._pairs.chosen = chosen
        if fresh:
            self._pairs.forfeited = []

    def note_comparison(self, last: LastComparison) -> None:
        self._pairs.last = last

    def forfeit(self, pairs: Iterable[Pair]) -> None:
        """Let these pairs count, for as long as one of their texts is empty."""
        self._pairs.forfeited = sorted({*self._pairs.forfeited, *pairs})

    def add_preferences(self, items: Items, judge: Judge, records: Sequence[PairRecord]) -> None:
        """Add verdicts that were given elsewhere. The judge's earlier ones on the same pairs move aside."""
        label = judge.model
        path = layout.pair_records(self._name, self._manifest.stem(label))
        keys = {record.item_id for record in records}
        moved = set_aside(
            self._files, path, lambda record: record.item_id not in keys or _is_of_other_texts(record, items)
        )
        _tell_replaced(label, "verdicts", moved)
        lines = (imported_preference(items, label, record).line() for record in records)
        self._files.write(path, chain(read_lines(self._files.current(path)), lines))
        self._pairs.judges[label] = Member(judge=judge, files=[str(path)])

    def withdraw_votes(self, items: Items, person: str, pairs: Collection[Pair]) -> None:
        """Move aside a person's votes on these pairs, in either order, and the further ones given under that name."""

        def stays(record: Record) -> bool:
            return unordered(from_key(record.item_id)) not in pairs or _is_of_other_texts(record, items)

        for label, member in self._pairs.members("human").items():
            if label == person or re.fullmatch(rf"{re.escape(person)}#\d+", label):
                path = PurePosixPath(member.files[0])
                _tell_replaced(label, "verdicts", set_aside(self._files, path, stays))

    def note_sheet_of_pairs(self, pairs: Iterable[Pair], disputed: bool) -> None:
        if disputed:
            self._pairs.disputed = sorted({*self._pairs.disputed, *pairs})
        else:
            self._pairs.random = sorted({*self._pairs.random, *pairs})

    def _set_members(
        self,
        entry: PanelEntry,
        panel: TaskPanel,
        stored: Iterable[StoredCalls[Any]],
        fresh: bool,
        dispute_gap: float | None,
    ) -> None:
        leaving = entry.leaving(panel)
        for label in leaving:
            entry.judges[label].member = False
        if leaving:
            log.warning("No longer on the panel: %s. Their records stay in the study, and do not count.", some(leaving))
        for calls in stored:
            member = self._enrol(entry, calls, fresh)
            member.judge = calls.judge.public()
            member.member = True
            member.stopped = None
            if self._entry.selecting and calls.judge.price:  # it is newer than one that `select` was given
                self._entry.selecting.prices.pop(calls.label, None)
            entry.judges[calls.label] = entry.judges.pop(calls.label)  # in the panel's order
        entry.aggregate = panel.aggregate
        entry.arbiter = "always" if dispute_gap is None else "disputes"
        entry.dispute_gap = dispute_gap
        entry.cascade = panel.dispute_gap is not None

    def add_audited(self, stored: Iterable[StoredCalls[Any]], families: Mapping[str, str], fresh: bool) -> None:
        """Keep these judges' plain records, and make none of them a member. One that is a member stays as it is."""
        self._entry.system_families |= families
        for calls in stored:
            is_member = calls.label in self._entry.members()
            member = self._enrol(self._entry, calls, fresh and not is_member)
            if not is_member:
                member.judge = calls.judge.public()

    def _enrol(self, entry: PanelEntry, calls: StoredCalls[Any], fresh: bool) -> Member:
        """Give a judge an entry, and bring its records in line with its request."""
        new = Member(judge=calls.judge.public(), files=[], member=False)
        member = entry.judges.setdefault(calls.label, new)
        if fresh or member.request != calls.requests.digest:
            member.served = []
            member.notes = []
        if fresh:
            self._retire_audits(calls.label, member)
        reconcile(self._files, calls, fresh)
        for earlier in set(member.files) - {str(calls.path)}:
            set_aside(self._files, PurePosixPath(earlier))
        member.files = [str(calls.path)]
        member.request = calls.requests.digest
        member.outdated = None
        return member

    def _retire_audits(self, label: str, member: Member) -> None:
        """An audit compares with the judge's plain records, so it ends with them."""
        for audit in member.audits:
            start_afresh(self._files, layout.audit_records(self._name, audit, self._manifest.stem(label)))
        member.audits = []

    def add_variant(self, name: str, calls: StoredCalls[Any], fresh: bool) -> None:
        """Get ready for the records of one of an audit's ways of asking again."""
        reconcile(self._files, calls, fresh)
        self.note_audits(calls.label, [name])

    def note_audits(self, label: str, audits: Iterable[str]) -> None:
        member = self._entry.judges[label]
        member.audits = sorted({*member.audits, *audits})

    def add_scores(
        self,
        items: Items,
        judge: Judge,
        scores: Mapping[str, Scored],
        scale: str | None = None,
        whole_item: bool = False,
    ) -> None:
        """Add scores that were made elsewhere. The judge's earlier ones for the same items move aside."""
        label = judge.model
        task = items.task.as_rated(scale, whole_item)
        path = layout.records(self._name, judge.role, self._manifest.stem(label))
        member = self._entry.judges.get(label)
        earlier = [PurePosixPath(file) for file in member.files] if member else []
        records: dict[str, Keys] = {}
        for file in earlier:
            records |= {
                str(row["item_id"]): row for row in read_objects(self._files.current(file)) if row.get("scores")
            }
        replaced = records.keys() & scores.keys()
        given = {name for each in scores.values() for name, value in each.verdict.answers.items() if value is not None}
        _tell_replaced(label, "scores", len(replaced))
        for file in dict.fromkeys([path, *earlier]):
            if file == path and path in earlier:
                set_aside(self._files, file, lambda record: record.item_id not in replaced)
            else:
                set_aside(self._files, file)
        for item_id, scored in scores.items():
            record = imported_record(items, task, label, item_id, scored)
            if item_id in replaced:
                record = with_earlier_answers(task, record, records[item_id], task.dimensions.keys() - given)
            records[item_id] = record
        self._files.write(path, imported_lines(task, list(records.values())))
        self._entry.judges[label] = Member(judge=judge, files=[str(path)], scale=scale, whole_item=whole_item)

    def note_source(self, labels: Iterable[str], source: str | None, pairs: bool) -> None:
        """Keep which file these judges' records have just been imported from."""
        for label in labels:
            (self._pairs if pairs else self._entry).judges[label].source = source

    def note_families(self, families: Mapping[str, str]) -> None:
        self._entry.system_families |= families

    def set_aggregate(self, aggregate: Aggregate) -> None:
        self._entry.aggregate = aggregate

    def note_look(self, groups: Iterable[str], dropped: Mapping[str, int]) -> None:
        """Keep what an early stop has looked at and decided. The order of the groups only ever grows."""
        self._entry.order = list(dict.fromkeys([*self._entry.order, *groups]))
        self._entry.dropped = dict(dropped)

    def give_lowest(self, ids: Iterable[str]) -> None:
        """Let these empty texts count, with the lowest answer."""
        self._entry.lowest = list(dict.fromkeys([*self._entry.lowest, *ids]))

    def note_limit(self, left_out: int) -> None:
        self._entry.beyond_limit = left_out

    def set_slices(self, columns: list[str]) -> None:
        self._entry.by = columns

    def set_selecting(self, options: Selecting) -> None:
        self._entry.selecting = options
        remove_page(self._files)

    def set_reviews(self, reviews: Reviews) -> None:
        self._entry.reviews = reviews

    def write(self, path: PurePosixPath, content: bytes | None) -> None:
        """Write a file that goes with this update. None removes it."""
        self._files.write(path, content or b"")


def _tell_replaced(label: str, what: str, records: int) -> None:
    if records:
        log.warning(
            "%s: these %s replace %s, now in superseded/. For another rater's, give another %s.",
            label,
            what,
            count(records, "earlier record"),
            option("name"),
        )


def _follow_rubric(member: Member, old: Task, new: Task) -> None:
    """A judge's records count only while the rubric is the one that it was asked under."""
    asked_under, request = member.outdated or (digest(old.wording), str(member.request))
    if asked_under == digest(new.wording):
        member.request, member.outdated = request, None
    else:
        member.request, member.outdated = OUTDATED, (asked_under, request)


def _is_of_other_texts(record: Record, items: Items) -> bool:
    """Such a verdict on a pair does not count now. It stays where it is, and counts if its texts come back."""
    return record.fingerprint not in (None, fingerprint(None, pair_digest(items, from_key(record.item_id))))
