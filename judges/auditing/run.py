"""An audit's calls: each judge's plain ones about the sample, and the altered ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from judges.auditing.kinds.base import Audit
from judges.auditing.plan import Plan, end_entry, log_entry, variant_calls
from judges.scores.asking.calls import plain_calls
from judges.spec.judge import Judge
from judges.spec.panel import TaskPanel
from judges.study.audit_log import AuditEntry, log_bytes, log_path, read_log
from judges.study.driver import CallOptions, Work
from judges.study.inputs import Inputs
from judges.study.recording import Batch


@dataclass(frozen=True)
class Audited:
    panel: TaskPanel
    called: dict[str, Judge]
    imported: list[str]
    of_pairs: list[str]  # the judges whose stored verdicts on pairs are audited too

    @property
    def labels(self) -> list[str]:
        return [*self.called, *self.imported]


class AuditRun(Work):
    def __init__(self, inputs: Inputs, audited: Audited, options: CallOptions, audits: Sequence[Audit], plan: Plan):
        super().__init__(inputs.store, audited.called, options)
        self._inputs, self._audited, self._audits, self._plan = inputs, audited, audits, plan
        members = inputs.entry.members()  # their plain records are the panel's, so an audit never replaces them
        self._plain = {
            label: plain_calls(self.store, inputs.items, label, judge, options.fresh and label not in members)
            for label, judge in self.judges.items()
        }
        self._altered = variant_calls(self.store, inputs.items, self.judges, plan, options.fresh)
        self.expected = False  # whether effects are in expected scores
        self.entries: list[AuditEntry] = []

    def possible_calls(self) -> Batch:
        plain = [(calls, self._plan.sample) for calls in self._plain.values()]
        return plain + [(calls, variant.ids) for variant, calls in self._altered]

    def stages(self) -> Iterator[Batch]:
        task, audited = self._inputs.task, self._audited
        with self._inputs.entering() as update:
            update.add_audited(self._plain.values(), audited.panel.system_families)
            for variant, calls in self._altered:
                update.add_variant(variant.name, calls)
            have_probabilities = all(update.entry.judges[label].judge.probabilities for label in audited.labels)
            self.expected = audited.panel.aggregate == "expected" and have_probabilities
            for label in audited.labels:
                plain = self._plain.get(label)
                self.entries.append(log_entry(label, self._audits, self._plan, self.expected, plain, self._altered))
                update.note_audits(label, [audit.name for audit in self._audits])
            earlier = read_log(self.store.root.joinpath, self.store.manifest, task.name)
            update.write(log_path(task.name), log_bytes([*earlier, *self.entries]))
        yield self.possible_calls()
        for entry in self.entries:
            tally = self.tallies.get(entry.judge)
            end_entry(entry, self._altered, stopped=bool(tally and tally.not_asked))
        earlier = [each for each in earlier if not any(map(each.is_replaced_by, self.entries))]
        with self.store.updating_task(task) as update:
            update.write(log_path(task.name), log_bytes([*earlier, *self.entries]))
