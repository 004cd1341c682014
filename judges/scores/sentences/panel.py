"""What a reader should know about the judges themselves."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from judges.common.errors import listed
from judges.common.options import command
from judges.spec.judge import MODELS
from judges.spec.panel_spec import PRESETS, PanelFile
from judges.spec.task import OVERALL, Task
from judges.spec.yaml_files import read_config
from judges.study.accounts import other_model_warnings
from judges.study.votes import Votes

_UNDER_TWO_BILLION = re.compile(r"(?<![\d.])(\d{2,3}m|[01](\.\d)?b)\b", re.IGNORECASE)


@cache
def _embedded_preset() -> set[str]:
    return {judge.signature for judge in read_config(PRESETS["embedded"], PanelFile).panel}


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
    if voters and {members[label].judge.signature for label in voters} <= _embedded_preset():
        yield (
            "These judges are small enough for a laptop. On the task `translation`, they are measured to rank "
            "Romanian-to-English sentences much as people do. On `tf1`, they follow o3-mini on systems, but only "
            "loosely on single fables. On `mqm`, SmolLM3 was no better than chance. It also obeys a text that pleads "
            "for the top score. For any other task or language, check them against ratings of your own, "
            f"with {command('review', 'TASK')}."
        )
    elif voters and all(_UNDER_TWO_BILLION.search(label) for label in voters):
        yield (
            "Models this small are for trying the tool: they tell good text from spoiled text, and cannot rank real "
            f"systems. For real work, run {command('init')}, list larger models in panel.yaml, and try them with "
            f"{command('check')}."
        )
