"""`judges export`."""

from pathlib import Path

import numpy as np

from judges.api.inputs import TaskLike, open_task
from judges.api.result import Result
from judges.common.errors import InputError, count, some
from judges.common.options import argument, command, option
from judges.items.frames import PathLike
from judges.output.row_files import check_format, file_parts
from judges.output.where import matching
from judges.pairs.export import pair_rows
from judges.pairs.preferences import load_preferences
from judges.scores.answers import Answers
from judges.scores.export import Export, write_export
from judges.scores.sentences.gaps import lacking_votes_sentence, whose_sentence
from judges.study.folder import Study
from judges.study.manifest import PairsEntry
from judges.study.ratings import Ratings, load_ratings


def export(
    task: TaskLike, file: PathLike, *, where: str | None = None, study: PathLike | None = None, pairs: bool = False
) -> Result:
    """Write a study's items with all their columns, answers and reasons, and return them as the frame `rows`.

    The file's suffix names its format. `where` is a condition in SQL, such as "overall >= 4 AND topic = 'billing'".
    An earlier export is replaced if it has not changed, and no other file is. No model is called.
    With `pairs`, or where only pairs are judged, each row is a pair, with its texts and its winner.
    """
    path = Path(file)
    check_format(path)
    folder, spec = open_task(task, study)
    ratings = load_ratings(folder, spec.name)
    if pairs or ratings.entry.has_only_pairs:
        return _export_pairs(folder, ratings, path, where)
    answers = Answers.counting(ratings)
    exported = Export(folder, answers, where)
    write_export(path, file_parts(path, exported.rows(), exported.frame))

    skipped = ratings.entry.skipped
    summary = [f"Wrote {len(exported.frame):,} of {count(ratings.size + skipped, 'item')} to {path}."]
    if skipped:
        summary.append(f"The study lacks {count(skipped, 'invalid item')}, skipped when the items were read.")
    summary += [whose_sentence(answers), lacking_votes_sentence(answers)]
    warnings = list(ratings.warnings)
    if exported.renamed:
        names = some([f"'{name}' is '{new}'" for name, new in exported.renamed.items()])
        warnings.append(f"The items have columns of the same name, so the panel's {names}.")
    if ratings.entry.pairs:
        summary.append(f"For the verdicts on pairs, pass {option('pairs', True)}.")
    if unanswered := int(np.isnan(answers.combined).all(axis=1).sum()):
        warnings.append(f"The panel has no answer for {count(unanswered, 'item')}; `failure` says why.")
    if not ratings.items.has_rows:
        warnings.append(
            f"The study has only its items' fields. For their other columns, give {argument('items')} to "
            f"{command('run')} again, which repeats no call."
        )
    return Result(folder.root, {"rows": exported.frame}, summary, warnings)


def _export_pairs(folder: Study, ratings: Ratings, path: Path, where: str | None) -> Result:
    preferences = load_preferences(folder, ratings.entry.pairs or PairsEntry(), ratings.items).counted()
    if not preferences.pairs:
        raise InputError(f"{folder.root} has no verdicts on pairs. Ask for some with {command('compare', 'TASK')}.")
    every_pair = pair_rows(folder, preferences)
    rows = every_pair if where is None else every_pair[matching([every_pair], where)]
    write_export(path, file_parts(path, rows.iter_rows(named=True), rows))
    summary = [f"Wrote {len(rows):,} of {count(len(every_pair), 'pair')} to {path}.", whose_sentence(preferences)]
    warnings = list(preferences.warnings)
    if unfinished := int(preferences.unfinished.sum()):
        warnings.append(f"The panel has no preference in {count(unfinished, 'pair')}, since calls failed.")
    return Result(folder.root, {"rows": rows}, summary, warnings)
