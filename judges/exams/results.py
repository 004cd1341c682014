"""An exam's records become frames: accuracy, robustness and doubtful questions."""

import polars as pl

from judges.exams.marking import mark
from judges.exams.questions import stored_questions
from judges.exams.robustness import robustness
from judges.exams.suspects import suspects
from judges.study.folder import Study


def exam_results(study: Study, benchmark: str) -> dict[str, pl.DataFrame]:
    """The frames of every judge that has taken this benchmark in the study."""
    for label, member in study.manifest.exams[benchmark].judges.items():
        member.check_unmixed(label)
    questions = stored_questions(study, benchmark)
    frames = mark(study, benchmark, questions)
    frames.update(robustness(study, benchmark, questions))
    frames.update(suspects(study, [benchmark], questions, {}))
    return frames
