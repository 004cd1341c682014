"""What a reader should know about the judges themselves."""

import re
from collections.abc import Iterator
from functools import cache

from judges.spec.options import command
from judges.spec.panel import PRESETS, PanelFile, family_warnings
from judges.spec.yaml_files import read_config
from judges.study.accounts import other_model_warnings
from judges.study.manifest import PanelEntry

_UNDER_TWO_BILLION = re.compile(r"(?<![\d.])(\d{2,3}m|[01](\.\d)?b)\b", re.IGNORECASE)


@cache
def _embedded_preset() -> set[str]:
    return {judge.signature for judge in read_config(PRESETS["embedded"], PanelFile).panel}


def panel_warnings(entry: PanelEntry) -> Iterator[str]:
    members = {label: member for label, member in entry.members().items() if member.judge.role != "human"}
    yield from family_warnings({label: member.judge for label, member in members.items()})
    for label, member in members.items():
        yield from (f"{label}: {note}" for note in member.notes)
        yield from other_model_warnings(label, member.judge, member.served)
    voters = entry.voters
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
