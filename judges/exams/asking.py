"""How an exam's questions are put to a judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from judges.backends.base import Reply
from judges.chat.control_tokens import as_text
from judges.common.errors import count
from judges.common.text import digest
from judges.engine.call import Call, Calls, Remedy, Unreadable
from judges.exams.answers import is_settled, read_letter
from judges.exams.questions import LETTERS, MMLU_PRO, Question
from judges.scores.asking.verdict import cut_off
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.record import ExamRecord
from judges.study import layout
from judges.study.layout import STANDARD
from judges.study.records import RecordFile, fingerprint
from judges.study.store import Store
from judges.study.stored_calls import Requests, StoredCalls

SHOTS = 5
LETTER_TOKENS = 16
REASONING_TOKENS = 2048
ASKED_TO_REASON = "reasoning is asked for in this project's wording"
INSTRUCTED = "an added instruction to answer with one letter"
_REASON = ' Reason step by step, and end with "the answer is (X)", where X is the letter of the right option.'
_NEUTRAL = "Question: What is one and one?\nA. Two\nB. Three\nAnswer:"


@dataclass(frozen=True)
class Setup:
    """The wording of a prompt, and how far its options are rotated."""

    name: str = STANDARD
    opening: str = "The following are multiple choice questions (with answers) about {subject}."  # HELM's line
    question: str = "Question: "
    option: str = "{letter}. "
    rotation: int = 0

    def asking(self, text: str, options: list[str]) -> str:
        listed = "".join(f"{self.option.format(letter=LETTERS[n])}{option}\n" for n, option in enumerate(options))
        return f"{self.question}{text}\n{listed}Answer:"


ROBUSTNESS = (
    Setup("wording-1", "Choose the right option for each of these questions on {subject}.", "Q: ", "({letter}) "),
    Setup("wording-2", "This is an exam in {subject}. One option of each question is correct.", "", "{letter}) "),
    *(Setup(f"rotated-{n}", rotation=n) for n in (1, 2, 3)),
)
ROTATIONS = {STANDARD: 0} | {setup.name: setup.rotation for setup in ROBUSTNESS if setup.rotation}


def exam_record(question: Question, reply: str, reasons: bool, rotation: int = 0) -> ExamRecord:
    size = len(question.options)
    shown = read_letter(reply, size, reasons) or ""
    answer = LETTERS[(LETTERS.index(shown) - rotation) % size] if shown else ""
    return ExamRecord(item_id=question.id, answer=answer, shown_answer=shown, reply=reply, question=question.content)


def cut_calls(file: RecordFile) -> set[tuple[str, str]]:
    """The question id and the fingerprint of each call whose last reply was cut short before it had answered.

    Such a reply says nothing of what a judge knows, but an earlier release made a record of it.
    """
    was_cut = {
        (attempt["item_id"], attempt["fingerprint"]): attempt["finish"] == "length" and not is_settled(attempt["reply"])
        for attempt in file.replies()
        if attempt["item_id"] is not None and "reply" in attempt
    }
    return {call for call, is_cut in was_cut.items() if is_cut}


@dataclass(frozen=True)
class Exam:
    """A benchmark's questions, and the way that they are asked."""

    benchmark: str
    questions: list[Question]
    examples: dict[str, list[Question]]  # worked examples, by subject
    direct: bool = False
    instruct: bool = False
    limit: int | None = None

    @property
    def asked(self) -> list[Question]:
        return self.questions[: self.limit]

    @property
    def reasons(self) -> bool:
        return self.benchmark == MMLU_PRO and not self.direct

    def prompt(self, question: Question, setup: Setup) -> str:
        parts = [setup.opening.format(subject=question.subject.replace("_", " "))]
        if self.reasons:
            parts[0] += _REASON
        elif self.instruct:
            parts[0] += " Answer the last question with one letter and nothing else."
        for example in self.examples.get(question.subject, [])[:SHOTS]:
            answer = LETTERS[example.key]
            if self.reasons:
                answer = example.reasoning.removeprefix("A: ") or f"The answer is ({answer})."
            parts.append(f"{setup.asking(example.text, example.options)} {answer}")
        cut = len(question.options) - setup.rotation % len(question.options)
        parts.append(setup.asking(question.text, question.options[cut:] + question.options[:cut]))
        return as_text("\n\n".join(parts))

    def tokens(self, judge: Judge) -> int:
        needs_room = self.reasons or self.instruct or judge.reasoning_effort
        return judge.max_tokens or (REASONING_TOKENS if needs_room else LETTER_TOKENS)

    def departures(self, judge: Judge) -> Iterator[str]:
        """How this exam differs from the benchmark's standard protocol."""
        if any(len(self.examples.get(question.subject, ())) < SHOTS for question in self.questions):
            split = "validation" if self.benchmark == MMLU_PRO else "dev"
            yield f"asked without the five worked examples, since the {split} split is missing"
        if self.benchmark == MMLU_PRO:
            yield ASKED_TO_REASON if self.reasons else "answers with no reasoning"
        if not self.reasons:
            yield f"up to {count(self.tokens(judge), 'token')}, and more for a reply that is cut before its answer"
        if self.instruct and not self.reasons:
            yield INSTRUCTED
        if judge.temperature:
            yield f"temperature {judge.temperature:g}"

    def calls(
        self, store: Store, label: str, judge: Judge, setup: Setup, questions: Sequence[Question], fresh: bool
    ) -> StoredCalls[ExamRecord]:
        by_id = {question.id: question for question in questions}

        def make(key: str) -> Call[ExamRecord]:
            prompt = self.prompt(by_id[key], setup)
            return Call([{"role": "user", "content": prompt}], partial(self._read, by_id[key], setup))

        request = digest(judge.signature, f"{self.tokens(judge)} {self.reasons:d} {self.instruct:d}")
        path = layout.exam_records(self.benchmark, setup.name, store.stem(label))
        cut = cut_calls(store.file(path))
        digests = {}
        longest = 0
        for key, question in by_id.items():
            prompt = self.prompt(question, setup)
            digests[key] = digest(prompt)
            if (key, fingerprint(request, digests[key])) in cut:  # so that no record of that reply answers the call
                digests[key] = digest(prompt, "with room")
            longest = max(longest, len(prompt.encode()))
        calls = Calls(
            label,
            judge,
            make,
            neutral=[{"role": "user", "content": _NEUTRAL}],
            schema=None,
            longest=longest,
            reply_tokens=300 if self.reasons else 4,
            own_max_tokens=self.tokens(judge),
            more_room=REASONING_TOKENS,
        )
        requests = Requests(calls, self.benchmark, request, digests, lambda _, record: record)
        return StoredCalls(store, requests, path, fresh)

    def _read(self, question: Question, setup: Setup, reply: Reply) -> ExamRecord:
        """A reply that names no option is a wrong answer, but only if the judge itself ended it so."""
        if reply.finish == "filtered":
            raise Unreadable(Cause.FILTERED, "the provider's filter blocked the reply", Remedy.NONE)
        text = reply.text if reply.text.strip() or reply.finish == "length" else reply.reasoning
        record = exam_record(question, text, self.reasons, setup.rotation)
        if reply.finish == "length" and not (record.answer and is_settled(text)):
            raise cut_off()
        if reply.finish == "unknown" and not record.answer:
            raise Unreadable(Cause.SERVER, "the server ended the reply early, for a reason of its own", Remedy.NONE)
        return record
