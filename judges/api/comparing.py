"""Asking a panel about pairs, round by round, with the verdicts kept in a study or in memory."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from judges.api.conclude import conclude
from judges.api.inputs import Inputs
from judges.api.outcomes import calls_status, dry_run_result
from judges.api.result import DONE, Frames, Result
from judges.api.stages import ask_in_stages
from judges.auditing.pairs import order_bias_frame, pair_findings
from judges.auditing.scorecard import findings_frame
from judges.engine.engine import Engine
from judges.engine.outcome import Collected, Job, Tally
from judges.items.items import Items
from judges.items.pairs import Pair, from_key, has_empty_text, in_both_orders, pair_digest
from judges.items.table import from_entries
from judges.pairs.asking import pair_calls, pair_request_digest, pair_requests
from judges.pairs.baseline import Duel, duels
from judges.pairs.comparison import compare_systems, verdicts_frame
from judges.pairs.preferences import Preferences, current_verdicts, load_preferences
from judges.pairs.schedule import Pairing, PairSchedule
from judges.pairs.sentences import comparison_warnings, lead_sentence, strongest_sentence
from judges.spec.errors import InputError, log
from judges.spec.panel import TaskPanel
from judges.spec.record import PairRecord, Record
from judges.study.accounts import account, saving_sentence
from judges.study.manifest import LastComparison, Member, PairsEntry
from judges.study.recording import Recording
from judges.study.records import fingerprint
from judges.study.store import MemoryStore


def preferences_from(entry: PairsEntry, items: Items, records: Any, failed: Any) -> Preferences:
    store = MemoryStore()
    for label, member in entry.judges.items():
        member.files = [store.stem(label)]
        file, request = store.file(member.files[0]), pair_request_digest(items.task, member.judge)
        for record in records[label]:
            record.fingerprint = fingerprint(request, pair_digest(items, from_key(record.item_id)))
            file.add(record)
        for key in failed[label]:
            mark = fingerprint(request, pair_digest(items, from_key(key)))
            file.add_failure(Record(item_id=key, fingerprint=mark), failed[label][key])
    return load_preferences(store, entry, items)


class Comparing(ABC):
    """Making one checks everything, and calls nothing."""

    def __init__(self, items: Items, panel: TaskPanel, pairing: Pairing) -> None:
        if not panel.voters:
            raise InputError("No judge of this panel votes: they are all baselines or specialists.")
        if panel.dispute_gap is not None:
            panel.check_cascade(fewest_primaries=1)
        self._items = items
        self._panel = panel
        self._pairing = pairing
        self._schedule = PairSchedule(items, pairing)
        self._tallies = {label: Tally() for label in panel.judges}
        self._entry = PairsEntry(  # the panel as a new study would hold it
            judges={label: Member(judge=judge, files=[], request="") for label, judge in panel.judges.items()},
            dispute_gap=panel.dispute_gap,
            arbiter=panel.arbiter,
            cascade=panel.dispute_gap is not None,
            chosen=self._schedule.chooses,
        )

    @abstractmethod
    async def _ask(self, labels: list[str], pairs: Sequence[Pair]) -> None: ...

    @abstractmethod
    def _forfeit(self, pairs: set[Pair]) -> None: ...

    @abstractmethod
    def _preferences(self) -> Preferences:
        """All the verdicts so far."""

    @abstractmethod
    def _records(self, label: str) -> Sequence[PairRecord]: ...

    async def _ask_every_round(self) -> None:
        for warning in self._panel.warnings():
            log.warning("%s", warning)
        disputed = None if self._panel.dispute_gap is None else self._disputed
        for pairs in self._schedule.rounds(self._preferences):
            with_texts = [pair for pair in pairs if not has_empty_text(self._items, pair)]
            await ask_in_stages(self._panel.judges, with_texts, self._ask, disputed)
            if len(with_texts) < len(pairs) and not all(tally.stopped for tally in self._tallies.values()):
                self._forfeit(set(pairs).difference(with_texts))

    def _disputed(self, pairs: Sequence[Pair]) -> list[Pair]:
        preferences = self._preferences()
        in_dispute = preferences.task_panel.disputed(preferences)
        return [pair for pair in pairs if pair in preferences.row and in_dispute[preferences.row[pair]]]

    def _as_asked(self, ended: bool) -> LastComparison:
        last = LastComparison(against=self._pairing.against, groups=self._schedule.limited_to)
        if ended:
            last.state = "finished" if calls_status(self._tallies) == DONE else "stopped"
        return last

    def duels(self) -> list[Duel]:
        """Each system against the one that `against` names, if any."""
        against = self._pairing.against
        return [] if against is None else duels(self._preferences(), against, self._schedule.limited_to)

    def details(self) -> dict[str, pl.DataFrame]:
        """What a caller with no study folder to look into needs: each verdict, and the row behind each id."""
        return {
            "verdicts": verdicts_frame({label: self._records(label) for label in self._panel.judges}),
            "rows": from_entries([self._items.row(item_id) | {"item_id": item_id} for item_id in self._items]),
        }

    def _with_calls(
        self, frames: Mapping[str, pl.DataFrame], sentences: list[str], warnings: list[str], fresh: bool
    ) -> tuple[dict[str, pl.DataFrame], list[str], list[str], int]:
        """A result's frames, summary, warnings and status."""
        calls = account(self._panel.judges, self._tallies, fresh)
        status = calls_status(self._tallies)
        summary = [*sentences, calls.sentence]
        if status == DONE:
            summary.append(saving_sentence(self._tallies, 2 * self._schedule.possible))
        return {**frames, "calls": calls.frame}, summary, calls.warnings + warnings, status


class InStudy(Comparing):
    _recording: Recording  # once it runs

    def __init__(self, inputs: Inputs, panel: TaskPanel, pairing: Pairing) -> None:
        super().__init__(inputs.items, panel, pairing)
        inputs.require_texts(self._schedule.ids)
        self._inputs = inputs
        self._study = inputs.study
        self._stored = {
            label: inputs.study.pair_calls(pair_requests(inputs.items, label, judge))
            for label, judge in panel.judges.items()
        }

    def dry_run(self, fresh: bool) -> Result:
        entry = self._study.manifest.tasks.get(self._inputs.task.name)
        if entry and entry.pairs and not fresh:
            so_far = self._preferences()
        else:
            nothing: dict[str, list[PairRecord]] = {label: [] for label in self._panel.judges}
            so_far = preferences_from(self._entry, self._items, nothing, dict.fromkeys(nothing, ()))
        pairs = [pair for of_round in self._schedule.rounds(lambda: so_far) for pair in of_round]
        keys = in_both_orders([pair for pair in pairs if not has_empty_text(self._items, pair)])
        batch = [(stored, keys) for stored in self._stored.values()]
        leaving = entry.pairs.leaving(self._panel) if entry and entry.pairs else ()
        in_rounds = self._panel.dispute_gap is not None
        return dry_run_result(self._study, self._panel.judges, batch, fresh, in_rounds, leaving=leaving)

    async def run(self, recording: Recording, fresh: bool = False) -> Result:
        self._recording = recording
        self._tallies = recording.tallies
        entry = self._study.manifest.tasks.get(self._inputs.task.name)
        has_chosen_pairs = bool(entry and entry.pairs and entry.pairs.chosen) and not (fresh or self._pairing.all_pairs)
        chosen = self._schedule.chooses or has_chosen_pairs
        with self._study.updating_task(self._inputs.task) as update:
            update.set_items(self._items, self._inputs.stored)
            update.set_pair_panel(self._panel, self._stored.values(), fresh, chosen)
            update.note_comparison(self._as_asked(ended=False))
        await self._ask_every_round()
        with self._study.updating_task(self._inputs.task) as update:
            update.note_comparison(self._as_asked(ended=True))
        found = conclude(self._study, self._inputs.task.name, self._items)
        outcome = self._with_calls(found.frames, found.sentences, found.warnings, fresh)
        return Result(self._study.root, *outcome, headline=found.headline)

    async def _ask(self, labels: list[str], pairs: Sequence[Pair]) -> None:
        await self._recording.ask([(self._stored[label], in_both_orders(pairs)) for label in labels])

    def _forfeit(self, pairs: set[Pair]) -> None:
        with self._study.updating_task(self._inputs.task) as update:
            update.forfeit(pairs)

    def _preferences(self) -> Preferences:
        entry = self._study.entry(self._inputs.task.name).pairs
        assert entry
        return load_preferences(self._study, entry, self._items)

    def _records(self, label: str) -> Sequence[PairRecord]:
        return list(current_verdicts(self._study, self._study.member_for(self._stored[label]), self._items))


class InMemory(Comparing):
    _engine: Engine  # once it runs

    def __init__(self, items: Items, panel: TaskPanel, pairing: Pairing) -> None:
        super().__init__(items, panel, pairing)
        self._calls = {label: pair_calls(items, label, judge) for label, judge in panel.judges.items()}
        self._sinks = {label: Collected[PairRecord]() for label in panel.judges}

    async def run(self, engine: Engine) -> Frames:
        self._engine = engine
        await self._ask_every_round()
        self._entry.last = self._as_asked(ended=True)
        comparison = compare_systems(self._preferences())
        found = pair_findings(comparison.preferences, dict(self._panel.system_families))
        frames = (
            comparison.frames
            | {"order_bias": order_bias_frame(found), "findings": findings_frame(found)}
            | self.details()
        )
        del frames["pair_usage"]  # it is summed over a study's records
        sentences = [strongest_sentence(comparison), lead_sentence(comparison)]
        return Frames(*self._with_calls(frames, sentences, list(comparison_warnings(comparison)), fresh=False))

    async def _ask(self, labels: list[str], pairs: Sequence[Pair]) -> None:
        jobs = [Job(self._calls[label], in_both_orders(pairs), self._sinks[label]) for label in labels]
        await self._engine.run(jobs, self._tallies)

    def _forfeit(self, pairs: set[Pair]) -> None:
        self._entry.forfeited += pairs

    def _preferences(self) -> Preferences:
        records = {label: self._records(label) for label in self._sinks}
        failed = {label: sink.faults for label, sink in self._sinks.items()}
        return preferences_from(self._entry, self._items, records, failed)

    def _records(self, label: str) -> Sequence[PairRecord]:
        return list(self._sinks[label].values.values())
