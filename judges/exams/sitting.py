"""How questions are put to a judge, as jobs for the engine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from judges.backends.base import Reply
from judges.engine.call import Call, Job
from judges.exams.answers import read_letter
from judges.exams.questions import LETTERS, Question, QuestionSet
from judges.spec.judge import Judge
from judges.spec.text import digest
from judges.study import layout
from judges.study.folder import Study
from judges.study.records import fingerprint

BENCHMARKS = ("mmlu", "mmlu-pro", "mmlu-redux")
STANDARD = "standard"
SHOTS = 5
LETTER_TOKENS = 16
REASONING_TOKENS = 2048


@dataclass(frozen=True)
class Setup:
    name: str = STANDARD
    opening: str = "The following are multiple choice questions (with answers) about {subject}."  # HELM's line
    question: str = "Question: "
    option: str = "{letter}. "
    rotation: int = 0


ROBUSTNESS = (
    Setup("wording-1", "Choose the right option for each of these questions on {subject}.", "Q: ", "({letter}) "),
    Setup("wording-2", "This is an exam in {subject}. One option of each question is correct.", "", "{letter}) "),
    *(Setup(f"rotated-{n}", rotation=n) for n in (1, 2, 3)),
)


def answer_fields(question: Question, reply: str, reasons: bool, rotation: int = 0) -> dict[str, Any]:
    """A record's own fields. `answer` is in the question's own order, and `shown_answer` as the judge saw it."""
    size = len(question.options)
    shown = read_letter(reply, size, reasons)
    answer = shown and LETTERS[(LETTERS.index(shown) - rotation) % size]
    return {"answer": answer or "", "shown_answer": shown or "", "reply": reply, "question": question.content}


@dataclass(frozen=True)
class Sitting:
    benchmark: str
    paper: QuestionSet
    direct: bool = False
    instruct: bool = False

    @property
    def reasons(self) -> bool:
        return self.benchmark == "mmlu-pro" and not self.direct

    def _asked(self, question: Question, setup: Setup) -> str:
        options = "".join(
            f"{setup.option.format(letter=LETTERS[n])}{text}\n" for n, text in enumerate(question.options)
        )
        return f"{setup.question}{question.text}\n{options}Answer:"

    def _worked(self, example: Question, setup: Setup) -> str:
        letter = LETTERS[example.key]
        answer = (example.reasoning.removeprefix("A: ") or f"The answer is ({letter}).") if self.reasons else letter
        return f"{self._asked(example, setup)} {answer}"

    def prompt(self, question: Question, setup: Setup) -> str:
        opening = setup.opening.format(subject=question.subject.replace("_", " "))
        if self.reasons:
            opening += (
                ' Reason step by step, and end with "the answer is (X)", where X is the letter of the right option.'
            )
        elif self.instruct:
            opening += " Answer the last question with one letter and nothing else."
        cut = len(question.options) - setup.rotation % len(question.options)
        rotated = replace(question, options=question.options[cut:] + question.options[:cut])
        worked = [self._worked(example, setup) for example in self.paper.examples.get(question.subject, [])[:SHOTS]]
        return "\n\n".join([opening, *worked, self._asked(rotated, setup)])

    def tokens(self, judge: Judge) -> int:
        roomy = self.reasons or self.instruct or judge.reasoning_effort
        return judge.max_tokens or (REASONING_TOKENS if roomy else LETTER_TOKENS)

    def request(self, judge: Judge) -> str:
        """Names the way that a judge sits the exam, whatever the questions."""
        return digest(judge.signature, f"{self.tokens(judge)} {self.reasons:d} {self.instruct:d}")

    def departures(self, judge: Judge) -> Iterator[str]:
        """How this sitting differs from the benchmark's standard protocol."""
        if any(len(self.paper.examples.get(q.subject, ())) < SHOTS for q in self.paper.questions):
            split = "validation" if self.benchmark == "mmlu-pro" else "dev"
            yield f"asked without the five worked examples, since the {split} split is missing"
        if self.benchmark == "mmlu-pro":
            yield "reasoning is asked for in this project's wording" if self.reasons else "answers with no reasoning"
        if not self.reasons and self.tokens(judge) > 1:
            yield f"up to {self.tokens(judge)} tokens, from which the letter is read"
        if self.instruct and not self.reasons:
            yield "an added instruction to answer with one letter"
        if judge.temperature:
            yield f"temperature {judge.temperature:g}"

    def job(self, study: Study, label: str, judge: Judge, setup: Setup, questions: Sequence[Question]) -> Job:
        by_id = {question.id: question for question in questions}
        request = self.request(judge)

        def read(question: Question, reply: Reply) -> dict[str, Any]:
            text = reply.text if reply.text.strip() or reply.finish == "length" else reply.reasoning
            return answer_fields(question, text, self.reasons, setup.rotation)

        def call(key: str) -> Call:
            messages = [{"role": "user", "content": self.prompt(by_id[key], setup)}]
            return Call(messages, None, partial(read, by_id[key]), self.tokens(judge))

        wanted, longest = {}, 0
        for key, question in by_id.items():
            prompt = self.prompt(question, setup)
            wanted[key], longest = fingerprint(request, digest(prompt)), max(longest, len(prompt.encode()))
        file = study.file(layout.exam_records(self.benchmark, setup.name, study.stem(label)))
        return Job(label, self.benchmark, file, wanted, call, longest, 300 if self.reasons else 4)
