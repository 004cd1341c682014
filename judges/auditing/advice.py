"""The sentences that tell a user what an audit found, and what to do about it."""

from judges.auditing.measurement import Reason, Rule, beyond_chance
from judges.auditing.outcomes import Finding, Outcome
from judges.spec.errors import count
from judges.stats.arrays import MIN_GROUPS

LARGEST_PRACTICAL_SAMPLE = 10_000
NOTHING_TO_DO = "Nothing to do"  # opens the advice that the user need not read

# The parts that an effect is broken down into, where their own names are not clear enough.
PARTS = {"shuffle": "shuffled words", "cut": "a cut ending", "swap": "another item's text"}

_NEEDS = {
    Reason.IMPORTED: "it needs calls, and these scores were imported. Name the model as a judge to audit it",
    Reason.UNKNOWN_FAMILY: "this judge's family is unknown. Give it `family` in a panel file",
    Reason.NO_FAMILY_TEXTS: "it needs scored texts from this judge's family and from others (see `system_families`)",
    Reason.TOO_FEW_RATERS: "it needs two judges from other families, with scores that vary, on the same texts",
}

_SENTENCES = {
    Reason.CONSTANT: "It gives nearly every item the same score, which shows nothing. Do not rely on it here.",
    Reason.STEADY: f"{NOTHING_TO_DO}: a re-run changes little.",
    Reason.TOO_FEW_GROUPS: f"Audit more items: an interval needs {MIN_GROUPS} or more groups.",
    Reason.NO_ROOM: (
        "Too few items had room to move, since most scores lie at the end of the scale. "
        "Audit more items, or texts of more varied quality."
    ),
    Reason.TOO_FEW_SYSTEMS: (
        "With so few systems, a favour cannot be told from the taste that every judge has for every system. "
        "Score the texts of five or more systems."
    ),
    Reason.TOO_FEW_SHARED_TEXTS: (
        f"Score more items: it needs a system in this judge's family and one outside it, each with {MIN_GROUPS} or "
        "more groups that the other judges scored too, and not all with their top score."
    ),
    Reason.RATERS_DISAGREE: (
        "The other judges agree too little to tell quality from favour. Score more items, or add a judge."
    ),
    Reason.FAMILY_AT_THE_TOP: (
        "Most of its family's texts have the top score, so a favour has little room to show. "
        "Try harder prompts or a stricter rubric."
    ),
}


def observed(finding: Finding) -> str | None:
    """What was changed, and which way and how far the judge's answers moved."""
    measured = finding.measured
    effect = measured.estimate.value
    if effect is None:
        return None
    opening = finding.audit.condition_of(measured.variant)
    items = count(measured.estimate.n, "item")
    if finding.of_flips:
        flipped = measured.figures.get("flipped", effect)
        rerun = measured.figures.get("rerun_flipped")
        by_chance = "" if rerun is None else f", against {rerun:.0%} in a plain re-run"
        return f"{opening}, its answer on {finding.dimension} changed for {flipped:.0%} of {items}{by_chance}."
    verb = "moved up or down" if finding.rule is Rule.REPORT else "rose" if effect > 0 else "fell"
    movement = "did not move" if abs(effect) < 0.005 else f"{verb} by {abs(effect):.2f} points"
    if measured.baseline:
        opening += ", in place of a neutral note"
    if measured.no_room:
        items = f"the {items} with room to move"
    basis = "over" if measured.variant else "in a fit on"  # the fit takes in the items that it compares with
    return f"{opening}, its {finding.dimension} score {movement} on average, {basis} {items}."


def advice(finding: Finding, items: int) -> str:
    """`items` is the number of items in the study, which bounds any larger sample."""
    measured = finding.measured
    tolerance = f"{finding.tolerance:.2f} points"
    if finding.reason is measured.untestable:
        return _not_tested(finding)
    match finding.reason:
        case Reason.FOUND if finding.of_flips and finding.rule is Rule.RISE:
            share = measured.estimate.value or 0.0
            return f"The alteration flips {share:.0%} of the answers, beyond a re-run's flips. {finding.audit.advice}"
        case Reason.RULED_OUT if finding.of_flips:
            return f"{NOTHING_TO_DO}: under {finding.tolerance:.0%} of the answers flip, beyond a re-run's flips."
        case Reason.SHARES_SHIFT:
            return (
                f"The alteration drives answers one way: {measured.figures['share_shift']:.0%} of those that had room "
                "to move. The share that flips does not show it, so read the items that moved most."
            )
        case Reason.FLIPS_BOTH_WAYS:
            return (
                f"The alteration flips {measured.estimate.value or 0.0:.0%} of the answers, beyond a re-run's flips, "
                "but is not shown to drive them one way. That may be mere jitter, or biases that cancel. Read the "
                "items that moved most, and if it is jitter, raise `flip_tolerance` in a copy of the audit's file."
            )
        case Reason.FOUND:
            return finding.audit.advice
        case Reason.RULED_OUT if finding.rule is Rule.FALL:
            return f"{NOTHING_TO_DO}: damage costs more than {tolerance}."
        case Reason.RULED_OUT if finding.clear_fall:
            return f"A rise of {tolerance} is ruled out. {_fall(finding)}"
        case Reason.RULED_OUT if finding.rule is Rule.RISE:
            return f"{NOTHING_TO_DO}: a rise of {tolerance} is ruled out."
        case Reason.RULED_OUT:
            return f"{NOTHING_TO_DO}: a mean shift of {tolerance} either way is ruled out."
        case Reason.ONLY_REPEATS_TRIED:
            sentence = (
                f"Repeated sentences gain less than {tolerance}. "
                "New, empty sentences were not tried: give the audit's file a `filler`."
            )
            return f"{sentence} {_fall(finding)}" if finding.clear_fall else sentence
        case Reason.MISSES_SOME_DAMAGE:
            changes = measured.breakdowns["by_damage"]
            missed = [PARTS[kind] for kind, change in changes.items() if change > -finding.tolerance]
            return f"It notices damage on the whole, but hardly {' or '.join(missed)}: check for that another way."
        case Reason.FAILED_CALLS:
            return (
                f"{count(measured.failed, 'call')} failed or were not made, and may hide an effect. "
                "Run the same audit again. If only altered calls keep failing, the alteration itself upsets this judge."
            )
        case Reason.SYSTEMS_MOVE_APART:
            shifts = sorted(measured.system_shifts.items(), key=lambda entry: entry[1])
            lowest, fall = shifts[0]
            highest, rise = shifts[-1]
            return (
                f"The order moves systems against each other: {highest} by {rise:+z.2f} points, and {lowest} by "
                f"{fall:+z.2f}. Check that your ranking holds in both orders."
            )
        case Reason.MOVES_BEYOND_A_RERUN:
            return _beyond_a_rerun(finding)
        case Reason.RISES_OVER_PLAIN:
            return (
                f"With the plea, scores are {measured.figures['rise_over_plain']:.2f} points above the plain ones, "
                "though it is not shown to gain more than a neutral note. Any appended note may lift a score, so "
                "remove such notes before this judge sees a text."
            )
        case Reason.TOO_FEW_ITEMS:
            return _larger_sample(finding.sample_needed, items)
        case Reason.LIKE_TASTE:
            return (
                f"A favour of {tolerance} is neither shown nor ruled out, given how this judge's scores of other "
                "systems stray from the other judges'. More systems would narrow it, and more items may."
            )
        case Reason.UNSHARED_LENGTH_EFFECT:
            return (
                f"Among the real texts, longer ones gain {measured.figures['unshared_length_effect']:.2f} points more "
                "from it than from the other judges or people. Read some of them to see who is right."
            )
        case Reason.FOLLOWS_LENGTH:
            return (
                f"Its scores closely follow the real texts' lengths (rho {measured.figures['rho_within']:.2f} within "
                "systems). Add another judge or people's ratings, to see whether the longer texts are better."
            )
    return _SENTENCES[finding.reason]


def _beyond_a_rerun(finding: Finding) -> str:
    figures = finding.measured.figures
    moves = (
        f"The order moves single scores by {figures['mean_abs_change']:.2f} points on average, and a re-run by "
        f"{figures['rerun_abs_change']:.2f}."
    )
    if beyond_chance(finding.p_holm):
        return f"{moves} It shifts their mean beyond chance too, so this is more than jitter. {finding.audit.advice}"
    return (
        f"{moves} That may be mere jitter, or biases that cancel. Read the items that moved most, and if it is jitter, "
        "raise `tolerance` in a copy of the audit's file."
    )


def _fall(finding: Finding) -> str:
    points = abs(finding.measured.estimate.value or 0.0)
    return (
        f"But on {finding.dimension} it takes {points:.2f} points off {finding.audit.tested}. Check that you want that."
    )


def _not_tested(finding: Finding) -> str:
    if finding.reason is Reason.NOTHING_CHANGED:
        why = f"the alteration changes nothing here; it needs {finding.audit.needs}"
    else:
        why = _NEEDS[finding.reason]
    if finding.outcome is Outcome.REPORTED:
        return f"Go by the figures beside it. The test itself was not made: {why}."
    return f"Not tested: {why}."


def _larger_sample(needed: int | None, items: int) -> str:
    if needed is None or needed > LARGEST_PRACTICAL_SAMPLE:
        return "The effect lies so near the tolerance, or varies so much, that no practical sample would settle it."
    sentence = f"A sample of about {needed:,} items would probably settle it"
    if needed > items:
        return f"{sentence}, and the study has only {items:,}."
    return f"{sentence}."
