"""The letter that a reply gives. A reply that gives none has no answer: nothing is guessed."""

import re
from collections.abc import Iterator

from judges.chat.thinking import after_thinking
from judges.exams.questions import LETTERS, MMLU_PRO
from judges.exams.second_thoughts import CLOSING, is_withdrawn

_MARKUP = r"(?:\\(?:boxed|text|textbf|mathrm|mathbf)\s?\{|\\[(\[]|[*$_\"'`]|(?<=[{(\[]) ){0,8}+"
_LETTER = rf"{_MARKUP}(?:(?:option|choice)\s++{_MARKUP})?[(\[]?(?P<letter>[A-J])(?![\w'’^-]|\.\w| ?=)"
_ANSWER = (
    r"(?:(?:correct_|final_)?answer(?: to th\w+(?: last)? question)?|ans"
    r"|(?:correct|right|best|final) (?:option|choice))"
)
# The ways in which a reply states its answer.
_STATEMENTS = (
    re.compile(rf"\b{_ANSWER}[*_\"']{{0,2}}\s*+(?:is|would be|:)[\s:*]*+{_LETTER}", re.IGNORECASE),
    re.compile(rf"(?=\\boxed){_LETTER}(?=[).:]| ?\}})"),
    re.compile(rf"<answer>\s*+{_LETTER}", re.IGNORECASE),
)
# The ways in which it points at an option. They count where it states no answer, and they all point at the same one.
_POINTERS = (
    re.compile(rf"\b(?:I(?:['’]d|['’]ll| would| will)? (?:choose|pick|select|go with)) {_LETTER}"),
    re.compile(rf"\b(?=option ){_LETTER}(?=\)?\** is (?:the )?(?:correct|right|best)\b)", re.IGNORECASE),
    re.compile(rf"\n[ \t]*+(?:Answer[ –—-]++)?{_LETTER}(?=[).*]*+\Z)"),  # alone on the last line
)
_LEADING = re.compile(rf"\s*+{_LETTER}", re.IGNORECASE)
# A first sentence that an option completes, as in "The largest gland is **D. Liver**".
_COMPLETED = re.compile(
    r"(?!.{0,300}\b(?i:options?|choices?|wrong|incorrect|tempting|first|if)\b.{0,30}\b(?:is|are|was|were)\b)"
    r"(?:[^\n.?!]|\.(?! [A-Z])){1,300}?\b(?:is|are|was|were)[:\s][\s*]*+\(?(?P<letter>[A-J])(?=[.)]\** \w)"
)

# What comes just before a statement that is not the reply's own.
_SUPPOSED = re.compile(
    r"\b(?:(?:I|we|first|initially) thought|(?:\w+n['’]t|not|might|may|could|(?<!I )(?<!we )would) "
    r"(?:think|say|believe)|I doubt|if|whether|unless|suppos(?:e|ing)|assum(?:e|ing))(?: that)? (?:the )?(?:\w+ )?\Z"
    r"|\b(?:wrong|incorrect|tempting|first|initial|second|next)[ -]\Z",
    re.IGNORECASE,
)
# What may come just after a letter that names an option. After anything else it is part of a phrase, as in
# `A "tort" is`, `B cells` and `C++`.
_ENDS_A_CHOICE = (
    r"[ \t]*+(?:\n|\Z|</|<\|)",  # the end of the line
    r"[.:!](?!\w)| ?[–—]| - (?![A-Za-z]\b)",  # the mark of a label, as in `B. The heart`
    r"(?<=[)\]}])(?! (?:is|are|was|seems|would|can|cannot|does)\b)|(?<=\*\*) [A-Z\d]",  # `(B) The heart`
    r" \([^()\n]*+\)(?:[.\n]|\Z)",  # `B (the heart)`
    r",? (?:because|since|as|which)\b",
    r" is (?:the )?(?:correct|right|best|answer)(?: answer| option| choice)?(?:[.,:!\n]|\Z| because| since| as\b)",
)
_AFTER_LEADING = re.compile(rf"{CLOSING}*+(?:{'|'.join(_ENDS_A_CHOICE)})")
# After "the answer is", the sentence may also go on.
_AFTER_STATED = re.compile(
    rf"{_AFTER_LEADING.pattern}|[)\]}}*$\"'`\\]| ?[,;/}}]"
    r"| ++(?:and|or|but|so|in|for|with|from|by|on|of|after|here|then|overall|given|based|due|according|\w+ly)\b"
)
_ADVERB = re.compile(r" ++(?:\w+ly|overall|given|then) \w")  # goes on as in `a highly` or `I then chose`
_NEXT_LABEL = re.compile(r"\s[(*]{0,3}([A-J])\*{0,2}(?:[.):]| [-–—])\**+ ++\S")
_LONGEST_OPTION = 1000  # characters, with what a reply says about it
_NEXT_QUESTION = re.compile(r"\nQuestion:|\n\nQ:")
_LETTER_ALONE = re.compile(r"\s*+[(*]*+[A-J][)*.]*+[ \t]*+(?:\n|\Z)")
_LINE_OF_A_LETTER = re.compile(r"^[(*]*+([A-J])[)*.]*+ *+$", re.MULTILINE)
_OFFICIAL_GUESS = "G"  # MMLU-Pro's scorer seeds its generator afresh for each guess, so it always draws this


def read_letter(reply: str, options: int, reasons: bool) -> str | None:
    """The last answer that a reply states, unless it hedges between options or takes that answer back.

    `reasons` is for a reply that should end in "the answer is (X)"; a letter at its start is then no answer.
    """
    # A base model goes on to set itself questions.
    text = _NEXT_QUESTION.split(after_thinking(reply).strip(), maxsplit=1)[0]

    statement = max(_meant(_STATEMENTS, text), key=re.Match.end, default=None)
    is_bare = len(text) <= 5
    if statement is None and (is_bare or not reasons):
        statement = _opening_letter(text)
    statement = statement or _only_pointer(text)
    if statement is None or not _AFTER_STATED.match(text, statement.end()):
        return None
    letter = statement["letter"].upper()
    offered = LETTERS[:options]
    if letter not in offered or is_withdrawn(letter, text[statement.end() :], set(offered) - {letter}):
        return None
    return letter


def is_settled(cut_reply: str) -> bool:
    """Whether a reply had answered when it was cut: with a letter on a line of its own, or before another question."""
    text = after_thinking(cut_reply)
    has_moved_on = _LETTER_ALONE.match(text) or _NEXT_QUESTION.search(text)
    return bool(has_moved_on and read_letter(text, len(LETTERS), reasons=False))


def _meant(patterns: tuple[re.Pattern[str], ...], text: str) -> Iterator[re.Match[str]]:
    """The matches in which the reply itself gives a letter as its answer."""
    for pattern in patterns:
        for match in pattern.finditer(text):
            before = text[max(match.start() - 50, 0) : match.start()]
            if not (_is_word(match) or _SUPPOSED.search(before) or _starts_a_list(match)):
                yield match


def _only_pointer(text: str) -> re.Match[str] | None:
    matches = list(_meant(_POINTERS, text))
    named = {match["letter"].upper() for match in matches} | set(_LINE_OF_A_LETTER.findall(text))
    return max(matches, key=re.Match.end) if matches and len(named) == 1 else None


def _opening_letter(text: str) -> re.Match[str] | None:
    """A letter that starts the reply as a choice, or that completes its first sentence."""
    leading = _LEADING.match(text)
    if leading and _AFTER_LEADING.match(text, leading.end()) and not _starts_a_list(leading):
        return leading
    completed = _COMPLETED.match(text)
    return completed if completed and not _starts_a_list(completed) else None


def _is_word(match: re.Match[str]) -> bool:
    """As in `a car` and `I think`."""
    if match["letter"] not in "aAiI":
        return False
    return bool(_ADVERB.match(match.string, match.end())) or not _AFTER_STATED.match(match.string, match.end())


def _starts_a_list(match: re.Match[str]) -> bool:
    """Whether the letter only labels the first of the options that a reply goes through, as in `A. no  B. yes`."""
    if re.search(r"\bis\b|boxed|<answer>", match[0], re.IGNORECASE) and "\n" not in match[0]:
        return False
    rest = match.string[match.end() : match.end() + _LONGEST_OPTION]
    labels_a_text = re.search(r"\w", rest.partition("\n")[0])
    next_label = _NEXT_LABEL.search(rest)
    return bool(labels_a_text and next_label and ord(next_label[1]) == ord(match["letter"].upper()) + 1)


def official_letter(benchmark: str, reply: str) -> str | None:
    """The letter by the benchmark's own rule, which published figures use.

    HELM reads MMLU's answer from the first token. MMLU-Pro's scorer takes the first "answer is (X)", then an
    "Answer: X", then the last lone capital, and then a guess.
    """
    if benchmark != MMLU_PRO:
        first = re.match(r"\s*+([A-J])\b", reply)
        return first[1] if first else None
    if stated := re.search(r"answer is \(?([A-J])", reply) or re.search(r"(?m)^.*[aA]nswer:\s*+([A-J])", reply):
        return stated[1]
    capitals = re.findall(r"\b[A-J]\b", reply)
    return capitals[-1] if capitals else _OFFICIAL_GUESS
