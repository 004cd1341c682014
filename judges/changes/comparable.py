"""Whether two studies were scored alike. Another rubric, panel or model changes scores even where no text changed."""

from judges.changes.systems import matched_systems
from judges.common.errors import InputError, some
from judges.common.options import command, option
from judges.scores.sentences.signature import refused_settings
from judges.spec.served import OLLAMA
from judges.spec.task import Task
from judges.study.folder import Study
from judges.study.manifest import PairsEntry, PanelEntry
from judges.study.ratings import Ratings
from judges.study.votes import Votes


def check_entries(before: Study, after: Study, task: str, of_pairs: bool) -> None:
    """Refuse what the manifests show to differ."""
    entries = [study.entry(task) for study in (before, after)]
    old, new = ((entry.pairs or PairsEntry()) if of_pairs else entry for entry in entries)
    for study, entry in ((before, old), (after, new)):
        if not entry.panel.voters:
            what = "verdicts on pairs" if of_pairs else "scores"
            raise InputError(f"{study.root} has no panel for {task}, so it has no {what} to compare.")
    if difference := _tasks_difference(entries[0].task, entries[1].task) or _panels_difference(old, new):
        again = command("compare" if of_pairs else "run", "TASK", study=str(before.root), panel="PANEL")
        fix = (
            f"Score the earlier items with the later task and panel: {again}. To learn which of the two agrees better "
            f"with people, pass {option('agreement', True)}."
        )
        raise _incomparable(before, after, task, difference, fix)


def check_answers(before: Study, after: Study, old: Votes, new: Votes) -> None:
    """Refuse what only the items and the records show to differ."""
    task = new.task.name
    if not matched_systems(old, new):
        raise InputError(
            f"The two studies share no system in {task}: {before.root} has {some(old.system_names)}, "
            f"and {after.root} has {some(new.system_names)}. Give a system one name in both."
        )
    if difference := _judges_difference(old, new):
        again = command("run" if isinstance(new, Ratings) else "compare", "TASK", study=str(before.root), fresh=True)
        raise _incomparable(before, after, task, difference, f"Score the earlier items again: {again}.")
    if blocks := sorted({*old.optional_shown} ^ {*new.optional_shown}):
        difference = f"the judges saw {some(blocks)} in only one of them"
        raise _incomparable(before, after, task, difference, "Score both with the same columns.")


def _incomparable(before: Study, after: Study, task: str, difference: str, fix: str) -> InputError:
    return InputError(
        f"{before.root} and {after.root} cannot be compared on {task}: {difference}. "
        f"A change of score could come from that alone. {fix}"
    )


def _tasks_difference(old: Task, new: Task) -> str | None:
    if all(getattr(old, part) == getattr(new, part) for part in ("wording", "dimensions", "group_field")):
        return None
    first, second = old.model_dump(), new.model_dump()
    return f"their rubrics differ, in {some([key for key in first if first[key] != second[key]] or ['order'])}"


def _panels_difference(old: PanelEntry, new: PanelEntry) -> str | None:
    before, after = old.panel, new.panel
    if set(before.voters) != set(after.voters):
        return f"their panels differ ({some(before.voters)}, against {some(after.voters)})"
    differing = [
        f"the settings of {label}" for label in after.voters if old.judges[label].request != new.judges[label].request
    ]
    if (old.aggregate, before.weights(after.voters)) != (new.aggregate, after.weights(after.voters)):
        differing.append("the aggregate or the judges' weights")
    gaps = {before.dispute_gap, after.dispute_gap} - {None}  # an earlier release did not store it
    if before.arbiter != after.arbiter or len(gaps) > 1:
        differing.append("when the arbiter is asked")
    return f"their panels differ, in {some(differing)}" if differing else None


def _judges_difference(old: Votes, new: Votes) -> str | None:
    """How two studies with the same panel differ in what answered, or in the settings that took effect."""
    for label in new.voters:
        before, after = old.judges[label], new.judges[label]
        if before.answerer.differences(after.answerer, before.judge, after.judge):
            return f"{label} was answered by {before.answerer} in one, and by {after.answerer} in the other"
        known = [member.weights for member in (before, after) if member.weights]
        if len(known) == 1 and known[0].startswith(OLLAMA):
            return f"only one says which Ollama model answered {label}, and earlier releases left Ollama's penalties on"
        if not isinstance(old, Ratings) or not isinstance(new, Ratings):
            continue
        if old.answered(label).any() and new.answered(label).any():
            first, second = refused_settings(old, label), refused_settings(new, label)
            if differing := sorted({setting for setting, _ in first.items() ^ second.items()}):
                return f"the server of {label} refused {', '.join(differing)} in some of their calls, and not in all"
    return None
