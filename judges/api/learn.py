"""`judges learn`."""

from pathlib import Path

from judges.api.inputs import TaskLike, open_study, open_task
from judges.api.result import Result
from judges.backends.learned.readers import check_reader_name
from judges.common.errors import InputError
from judges.common.options import command
from judges.items.frames import PathLike
from judges.learning.folder import check_folder, write_judge
from judges.learning.lesson import Lesson
from judges.learning.sentences import advice_without_a_judge, summary, warnings
from judges.learning.tables import LEARNED, learned_frame
from judges.output.files import table_bytes
from judges.output.results import DONE, GATE_FAILED
from judges.output.table import Row
from judges.scores.answers import Answers
from judges.scores.sentences.panel import unlearnt_sentence
from judges.spec.learned import PREFIX
from judges.study.folder import Study
from judges.study.page import remove_page
from judges.study.ratings import load_ratings


def learn(
    task: TaskLike, *, out: PathLike, study: PathLike | None = None, from_: str = "people", reader: str = "accurate"
) -> Result:
    """Fit a judge to a study's labels, and write it to the folder `out`. Its name as a judge is `learned/OUT`.

    `from_` is `people`, `panel` or a judge's name. `reader` is `accurate`, `fast`, or a model's hub id. Returns the
    frame `learned`, with its agreement on held-out groups. If that could be chance, no judge is written, and `status`
    is 3.
    """
    check_reader_name(reader)
    store, spec = open_task(task, study)
    answers = Answers.counting(load_ratings(store, spec.name))
    if spec.wording != answers.task.wording:
        raise InputError(
            f"The study's labels are for another rubric of '{spec.name}' than this one. "
            f"Give just the name, as in {command('learn', spec.name)}, to learn the study's."
        )
    folder, judge = Path(out).expanduser(), PREFIX + Path(out).as_posix()
    check_folder(folder, spec)
    learnt = Lesson(answers, from_).learn(reader)

    said, warned = list(summary(learnt, judge, answers)), list(warnings(learnt, answers))
    frames = {LEARNED.name: learned_frame({judge: learnt.rows})}
    earlier = check_folder(folder, spec)
    if learnt.card is None:
        said.append(advice_without_a_judge(reader) + (f" The earlier judge in {folder} is kept." if earlier else ""))
    else:
        write_judge(folder, learnt.card, learnt.weights)
        said.append(unlearnt_sentence(judge, learnt.card.unlearnt, spec))
        said.append(f"Wrote {folder}{', in place of the earlier judge there' if earlier else ''}.")
    if learnt.card or not earlier:
        try:
            _note(open_study(store.root), spec.name, judge, learnt.rows)
        except InputError as error:  # the study is in use or cannot be written to, which takes nothing from the judge
            warned.append(f"These figures are not stored in the study: {error}")
    return Result(store.root, frames, said, warned, DONE if learnt.card else GATE_FAILED)


def _note(study: Study, task: str, judge: str, rows: list[Row]) -> None:
    """The study is opened anew for this, since other commands may have changed it during a long reading."""
    with study.updating_task(study.entry(task).task) as update:
        update.entry.learned[judge] = rows
        remove_page(update.files)
        update.write(LEARNED.path(task), table_bytes(learned_frame(update.entry.learned)))
