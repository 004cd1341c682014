"""What a reader should know about the judges themselves."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

import polars as pl

from judges.auditing.outcomes import GATED
from judges.reporting.served import other_model_warnings
from judges.spec.errors import some
from judges.spec.options import command
from judges.spec.panel import PRESETS, PanelFile, family_warnings
from judges.spec.yaml_files import read_config
from judges.study.manifest import PanelEntry

_UNDER_TWO_BILLION = re.compile(r"(?<![\d.])(\d{2,3}m|[01](\.\d)?b)\b", re.IGNORECASE)


def audit_sentence(voters: list[str], findings: pl.DataFrame) -> str:
    sentence = _audits_of_the_panel(voters, findings)
    if others := _failed(findings.remove(pl.col("judge").is_in(voters))):
        sentence += f" Outside the panel, audits failed: {others}."
    return sentence


def _failed(findings: pl.DataFrame) -> str:
    """Each judge that failed, with those audits."""
    failed = findings.filter(outcome="fail")
    by_judge = failed.group_by("judge", maintain_order=True).agg(pl.col("audit").unique(maintain_order=True))
    return some([f"{judge} ({', '.join(audits)})" for judge, audits in by_judge.rows()], 3, "; ")


def _audits_of_the_panel(voters: list[str], findings: pl.DataFrame) -> str:
    tests = findings.filter(pl.col("judge").is_in(voters), pl.col("outcome").is_in([*GATED, "pass"]))
    if tests.is_empty():
        return "No bias audit of the panel has a result yet."
    if failed := _failed(tests):
        return f"Audits failed: {failed}."
    if "pass" not in tests["outcome"]:
        return "No audit of the panel has failed or passed: each is inconclusive or uninformative."
    return (
        f"No audit failed: {len(tests.filter(outcome='pass'))} of {len(tests)} tests passed, for "
        f"{tests['judge'].n_unique()} of the panel's {len(voters)}."
    )


@cache
def _embedded_preset() -> set[str]:
    return {judge.signature for judge in read_config(PRESETS["embedded"], PanelFile).panel}


def panel_warnings(entry: PanelEntry, families: Mapping[str, str | None]) -> Iterator[str]:
    members = {label: member for label, member in entry.members().items() if member.judge.role != "human"}
    yield from family_warnings({label: member.judge for label, member in members.items()}, families)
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
