"""A study holds each judge to the model that first answered for it, in every task, audit and exam."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from judges.common.errors import count, log
from judges.common.options import option
from judges.engine.answerers import Answerers
from judges.spec.judge import Judge
from judges.spec.record import Record
from judges.spec.served import Served
from judges.study.disk import read_lines
from judges.study.manifest import held_as
from judges.study.records import with_records
from judges.study.store import Store
from judges.study.stored_calls import StoredCalls
from judges.study.superseding import set_aside
from judges.study.transaction import Transaction

_WAY_ON_IN_MEMORY = "Or make a new `Panel`, and score everything again."


def way_on_in_a_study() -> str:
    return (
        "Or have the new one answer everything: give the judge a new `revision`, or pass "
        f"{option('fresh', True)} to `run`, `compare` or `exam`."
    )


class StoredAnswerers(Answerers):
    """The manifest has what answered before the first record does, so that a kill cannot part the two."""

    def __init__(self, store: Store, fresh: bool) -> None:
        super().__init__({}, way_on_in_a_study() if store.is_lasting else _WAY_ON_IN_MEMORY)
        self._store = store
        self._fresh = fresh
        self._calls: dict[str, StoredCalls[Any]] = {}
        self._served: dict[str, Served] = {}
        store.manifest.hold_earlier_judges()

    def held(self, label: str, judge: Judge) -> Served:
        """What made its records, with whatever else is known of that model from elsewhere in the store."""
        own = self._served.get(label, Served())
        elsewhere = self._store.manifest.held.get(held_as(label, self._calls[label].member.judge), Served())
        return own if own.differences(elsewhere, judge) else own.completed_by(elsewhere)

    def keep(self, label: str, judge: Judge, served: Served) -> None:
        self._served[label] = served
        manifest = self._store.manifest
        member = self._calls[label].member
        name = held_as(label, member.judge)
        of_study = manifest.held.get(name, Served())
        if not of_study.differences(served, judge):
            of_study = of_study.completed_by(served)
        names = [served.name] if served.name else []
        if (member.served, member.weights, manifest.held.get(name)) != (names, served.weights, of_study):
            with self._store.changing_manifest():
                member.served, member.weights, manifest.held[name] = names, served.weights, of_study

    def take_on(self, of_judge: Sequence[StoredCalls[Any]]) -> None:
        """Hold a judge to what made its records, or else to what answered for it elsewhere in the study."""
        first = of_judge[0]
        label, judge = first.label, first.judge
        member = first.member
        is_mixed = len(member.served) > 1
        held = self._served.get(label) or Served(None if is_mixed else member.answerer.name)
        for stored in of_judge:
            held = self._keep_one_model(stored, held, stored.logged_names() if stored.unsaid or is_mixed else {})
        if first.done and not held.name:
            member.check_unmixed(label, option("fresh", True))
        if self._fresh and label not in self._calls:
            self._store.manifest.held[held_as(label, member.judge)] = Served()
        self._calls.setdefault(label, first)
        self._served[label] = held
        self.hold(label, judge, self.held(label, judge))

    def _keep_one_model(self, stored: StoredCalls[Any], held: Served, logged: Mapping[str, str]) -> Served:
        """Move aside the records that another model made than the first. Returns what is known of the first."""
        has_others = False
        for served in (*map(Served, dict.fromkeys(logged.values())), stored.served):
            if held.differences(served, stored.judge):
                has_others = True
            else:
                held = held.completed_by(served)
        if has_others:
            with self._store.changing_files() as files:
                _name_in_records(files, stored, logged)
                stored.claim_none(held)
                moved = set_aside(files, stored.path, stored.claim)
            log.warning("%s: %s from another model than %s moved aside.", stored.label, count(moved, "record"), held)
        return held


def _name_in_records(files: Transaction, stored: StoredCalls[Any], logged: Mapping[str, str]) -> None:
    """Earlier releases kept the served name only in the log of replies."""

    def named(line: bytes, record: Record | None) -> bytes:
        if record is None or record.says_what_answered:
            return line
        served = {"served_model": logged.get(record.item_id), "served_weights": None}
        return orjson.dumps(orjson.loads(line) | served, option=orjson.OPT_APPEND_NEWLINE)

    lines = [named(*each) for each in with_records(read_lines(files.current(stored.path)), Record)]
    files.write(stored.path, lines)
