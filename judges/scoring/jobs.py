"""Scoring as a job for the engine."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from judges.backends.base import Reply
from judges.engine.call import Call, Job
from judges.scoring.expected import expected_scores
from judges.scoring.prompt import Prompt
from judges.scoring.verdict import VerdictReader
from judges.spec.errors import InputError
from judges.spec.items import Items
from judges.spec.judge import Judge
from judges.spec.task import Task
from judges.spec.text import digest
from judges.spec.verdict import stored_scores
from judges.study.records import RecordFile, fingerprint

Fields = Callable[[str], Mapping[str, str]]


class Scorer:
    """One judge, asked one way. `shown` is the task as the judge sees it, where an audit has altered that."""

    def __init__(
        self, task: Task, judge: Judge, shown: Task | None = None, key: str = "scores", repeat: int = 0
    ) -> None:
        low, high = task.scale
        if judge.probabilities and judge.route != "embedded" and (low < 0 or high > 10):
            raise InputError(
                f"`probabilities` on {judge.model} needs a scale within 0 to 10: a server tells the chances of one "
                "token at a time. Remove it, or change the scale."
            )
        self._task, self._judge, self._key, self._repeat = task, judge, key, repeat
        self._prompt = Prompt(shown or task, reasons=not judge.scores_only)
        self._reader = VerdictReader(shown or task)
        self.request = digest(self._prompt.signature, judge.signature, str(repeat))

    def call(self, fields: Mapping[str, str], system: str) -> Call:
        messages = self._prompt.messages(fields)
        read = partial(self._read, messages[1]["content"], system)
        return Call(messages, self._prompt.schema, read, uncached=bool(self._repeat))

    def _read(self, shown: str, system: str, reply: Reply) -> dict[str, Any]:
        verdict = self._reader.read(reply, shown)
        wanted = self._judge.probabilities and self._task.scales
        return {
            self._key: stored_scores(self._task, verdict),
            "generator_model": system,
            "expected_scores": expected_scores(self._task, reply, verdict) if wanted else None,
        }

    def job(
        self,
        label: str,
        file: RecordFile,
        items: Items,
        digests: Mapping[str, str],
        fields: Fields,
        twins: Sequence[RecordFile] = (),
    ) -> Job:
        """`digests` name the texts that `fields` gives for each item."""
        return Job(
            judge=label,
            task=self._task.name,
            file=file,
            wanted={item_id: fingerprint(self.request, texts) for item_id, texts in digests.items()},
            call=lambda item_id: self.call(fields(item_id), items[item_id].system),
            longest=len(self._prompt.rubric.encode()) + max((items[key].size for key in digests), default=0) * 3 // 2,
            reply_tokens=len(self._task.dimensions) * (8 if self._judge.scores_only else 45),
            twins=twins,
        )
