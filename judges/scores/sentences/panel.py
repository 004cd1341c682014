"""What a reader should know about the judges themselves."""

import re
from collections.abc import Iterator, Sequence

from judges.common.errors import listed
from judges.common.options import command
from judges.spec.embedded_preset import IN_PAIRS, preset_judges, standing_on, what_else
from judges.spec.judge import MODELS
from judges.spec.task import OVERALL, Task
from judges.study.accounts import other_model_warnings
from judges.study.ratings import Ratings
from judges.study.votes import Votes

_UNDER_TWO_BILLION = re.compile(r"(?<![\d.])(\d{2,3}m|[01](\.\d)?b)\b", re.IGNORECASE)


def unlearnt_sentence(label: str, unlearnt: Sequence[str], task: Task) -> str:
    """What becomes of the dimensions that a learned judge has no score of its own for."""
    names = [name for name in unlearnt if name != OVERALL]
    if not names:
        return ""
    said = f"{label} has not learnt {listed(names, 'or', 10)}"
    if OVERALL in unlearnt:
        return f"{said}, so it gives no answer there, and no overall score."
    if task.weights.keys() & names:
        return f"{said}. In the overall score and in a panel, its score for the whole item stands in."
    return f"{said}, and gives no answer there."


def panel_warnings(votes: Votes) -> Iterator[str]:
    yield from votes.panel.warnings()
    members = votes.members(*MODELS)
    for label, member in members.items():
        yield from (f"{label}: {note}" for note in member.notes)
        yield from other_model_warnings(label, member.judge, member.served)
    voters = votes.voters
    if voters and {members[label].judge.model for label in voters} <= {judge.model for judge in preset_judges()}:
        yield from _of_the_preset(votes)
    elif voters and all(_UNDER_TWO_BILLION.search(label) for label in voters):
        yield (
            "Models this small are for trying the tool: they tell good text from spoiled text, and cannot rank real "
            f"systems. For real work, run {command('init')}, list larger models in panel.yaml, and try them with "
            f"{command('check')}."
        )


def _of_the_preset(votes: Votes) -> Iterator[str]:
    """It is also said of the preset's models under other settings, as in the studies of earlier releases."""
    standing = standing_on(votes.task)
    check = f"Check it against ratings of your own, with {command('review', votes.task.name)}."
    if not isinstance(votes, Ratings):
        yield f"In pairs, the embedded preset {IN_PAIRS}. It has not been measured on your pairs. {check}"
    elif standing is None:
        yield f"The embedded preset is small, and has not been measured on this task. {check}"
    elif standing.is_useful:
        yield f"On this task, the embedded preset {standing.figure}."
    else:
        yield f"Do not rely on these scores: the embedded preset {standing.figure}. {what_else(votes.task)}"
    if unguarded := [label for label in votes.voters if not votes.judges[label].judge.guard]:
        yield f"With no `guard: true`, a text that pleads with {listed(unguarded, 'or')} can raise its own score."
