"""A study holds each judge to the model that first answered for it, in every task, audit and exam."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from judges.engine.answerers import Answerers
from judges.spec.errors import count, log
from judges.spec.judge import Judge
from judges.spec.options import option
from judges.spec.record import Record
from judges.spec.served import Served
from judges.study.disk import read_lines
from judges.study.folder import Study
from judges.study.manifest import held_as
from judges.study.records import with_records
from judges.study.stored_calls import StoredCalls
from judges.study.superseding import set_aside
from judges.study.transaction import Transaction


def way_on_in_a_study() -> str:
    return (
        "Or have the new one answer everything: give the judge a new `revision`, or pass "
        f"{option('fresh', True)} to `run`, `compare` or `exam`."
    )


class StudyAnswerers(Answerers):
    """The manifest has what answered before the first record does, so that a kill cannot part the two."""

    def __init__(self, study: Study, fresh: bool) -> None:
        super().__init__({}, way_on_in_a_study())
        self._study = study
        self._fresh = fresh
        self._calls: dict[str, StoredCalls[Any]] = {}
        self._served: dict[str, Served] = {}
        study.manifest.hold_earlier_judges()

    def held(self, label: str, judge: Judge) -> Served:
        return self._served.get(label, Served())

    def keep(self, label: str, judge: Judge, served: Served) -> None:
        self._served[label] = served
        manifest = self._study.manifest
        member = self._study.member_for(self._calls[label])
        name = held_as(label, member.judge)
        of_study = manifest.held.get(name, Served())
        if not of_study.differences(served, judge):
            of_study = of_study.completed_by(served)
        names = [served.name] if served.name else []
        if (member.served, member.weights, manifest.held.get(name)) != (names, served.weights, of_study):
            with self._study.changing_manifest():
                member.served, member.weights, manifest.held[name] = names, served.weights, of_study

    def take_on(self, of_judge: Sequence[StoredCalls[Any]]) -> None:
        """Hold a judge to what made its records, or else to what answered for it elsewhere in the study."""
        first = of_judge[0]
        label, judge = first.label, first.judge
        member = self._study.member_for(first)
        is_mixed = len(member.served) > 1
        held = self._served.get(label) or Served(None if is_mixed else member.answerer.name)
        for stored in of_judge:
            held = self._keep_one_model(stored, held, stored.logged_names() if stored.unsaid or is_mixed else {})
        if first.done and not held.name:
            member.check_unmixed(label, option("fresh", True))
        name = held_as(label, member.judge)
        if self._fresh and label not in self._calls:
            self._study.manifest.held[name] = Served()
        of_study = self._study.manifest.held.get(name, Served())
        self._calls.setdefault(label, first)
        self.hold(label, judge, held if held.differences(of_study, judge) else held.completed_by(of_study))

    def _keep_one_model(self, stored: StoredCalls[Any], held: Served, logged: Mapping[str, str]) -> Served:
        """Move aside the records that another model made than the first. Returns what is known of the first."""
        has_others = False
        for served in (*map(Served, dict.fromkeys(logged.values())), stored.served):
            if held.differences(served, stored.judge):
                has_others = True
            else:
                held = held.completed_by(served)
        if has_others:
            with self._study.changing_files() as files:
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
