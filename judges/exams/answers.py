"""The letter that a reply gives. A reply that gives none has no answer: nothing is guessed."""

import re

from judges.exams.questions import LETTERS

_MARKUP = r"(?:\\(?:boxed|text|textbf|mathrm|mathbf)\s?\{|\\[(\[]|[*$_\"'`]|(?<=[{(\[]) ){0,8}+"
_LETTER = rf"{_MARKUP}(?:(?:option|choice)\s++{_MARKUP})?(?P<open>[(\[])?(?P<letter>[A-J])(?![\w'’^-]|\.\w| ?=)"
# The ways in which a reply states its answer.
_STATEMENTS = (
    re.compile(rf"\banswer[*_]{{0,2}}\s*+(?:is|:)[\s:*]*+{_LETTER}", re.IGNORECASE),
    re.compile(rf"(?=\\boxed){_LETTER}(?=[).:]| ?\}})"),
    re.compile(rf"<answer>\s*+{_LETTER}", re.IGNORECASE),
)
_LEADING = re.compile(rf"\s*+{_LETTER}", re.IGNORECASE)

# What comes just before a statement that is not the reply's own.
_SUPPOSED = re.compile(
    r"\b(?:(?:I|we|first|initially) thought|(?:\w+n['’]t|not|might|may|could) (?:think|say|believe)|if|whether|unless"
    r"|suppos(?:e|ing)|assum(?:e|ing))(?: that)? (?:the )?(?:\w+ )?\Z|\b(?:wrong|incorrect|tempting) \Z",
    re.IGNORECASE,
)
# What comes just after a letter.
_WORD_GOES_ON = re.compile(r" +(?!(?:because|since|as|and|or|which|is)\b)\w")
_HEDGE = re.compile(r"[)\]}*]*+ *+(?:,|/|or|and) *+[(\[*]*+[A-J](?![\w'’]| [a-z])|[)\]}*]*+ ++or ++[(\[*]*+[A-J]\b")
_DENIED = re.compile(
    r"[)\]}*$]*+[\s,.?!…—–-]*+(?:but )?(?:no[,.!]|wait[,.!]? no\b|scratch that"
    r"|(?:(?:that|this|which|it) ?)?(?:is|was|'s|’s) (?:wrong|incorrect|a mistake|not (?:right|correct)))",
    re.IGNORECASE,
)
_LISTS_OPTIONS = re.compile(r"[.)][^\n]*+\n\s*+\(?B[.)][^\n]*+\n\s*+\(?C[.)]")
# What may come anywhere after a statement.
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|on (?:second thought|reflection)|I was wrong|my mistake|correction|reconsider\w*)\b",
    re.IGNORECASE,
)
_NAMED_OPTION = re.compile(r"\(([A-J])\)|(?<![\w'’-])([B-HJ]|[AI](?! (?!is\b)[a-z]))(?![\w'’-])")
_ENDORSED = (
    re.compile(
        r"(?i:\b(?:it(?:'s|’s| is| must be| should be)|I (?:choose|pick|select)|go with|answer (?:must|should|would) be"
        r"|(?:correct|right|best|final) (?:option|choice|one)(?: is|:)) (?:option )?)[(*]*+([A-J])(?![\w'’-]| [a-z])"
    ),
    re.compile(r"(?<![\w'’-])([A-J])[)*]*+ is (?:the )?(?:correct|right|best|answer)(?: \w+)?(?:[.!\n]|\Z)"),
    re.compile(r"\n[(*]*+([A-J])[)*.]*+\Z"),
)
_NEXT_QUESTION = re.compile(r"\nQuestion:|\n\nQ:")
_OFFICIAL_GUESS = "G"  # MMLU-Pro's scorer seeds its generator afresh for each guess, so it always draws this
_THINKING = (("<think>", "</think>"), ("[THINK]", "[/THINK]"))


def read_letter(reply: str, options: int, reasons: bool) -> str | None:
    """The last answer that a reply states, unless it hedges between options or takes that answer back.

    `reasons` is for a reply that should end in "the answer is (X)"; a letter at its start is then no answer.
    """
    text = reply
    for opening, closing in _THINKING:
        text = text.rpartition(closing)[2]
        if opening in text:  # it was cut off while thinking
            return None
    text = _NEXT_QUESTION.split(text.strip(), maxsplit=1)[0]  # a base model goes on to set itself questions

    statement = _last_statement(text)
    is_bare = len(text) <= 5
    if statement is None and (is_bare or not reasons):
        statement = _leading_letter(text)
    if statement is None:
        return None
    letter = statement["letter"].upper()
    offered = LETTERS[:options]
    if letter not in offered or _is_withdrawn(text[statement.end() :], set(offered) - {letter}):
        return None
    return letter


def _last_statement(text: str) -> re.Match[str] | None:
    matches = [match for pattern in _STATEMENTS for match in pattern.finditer(text)]
    for match in sorted(matches, key=lambda match: -match.end()):
        before = text[max(match.start() - 50, 0) : match.start()]
        if not _is_word(match) and not _SUPPOSED.search(before):
            return match
    return None


def _leading_letter(text: str) -> re.Match[str] | None:
    match = _LEADING.match(text)
    if match is None or _is_word(match) or _LISTS_OPTIONS.match(text, match.end()):
        return None
    return match


def _is_word(match: re.Match[str]) -> bool:
    """As in `a car` and `I think`."""
    return not match["open"] and match["letter"] in "aAiI" and bool(_WORD_GOES_ON.match(match.string, match.end()))


def _is_withdrawn(rest: str, others: set[str]) -> bool:
    """Whether what follows an answer hedges it, denies it, or turns to another option."""
    if _HEDGE.match(rest) or _DENIED.match(rest):
        return True
    if any(others.intersection(pattern.findall(rest)) for pattern in _ENDORSED):
        return True
    if second_thought := _SECOND_THOUGHT.search(rest):
        named = [bracketed or bare for bracketed, bare in _NAMED_OPTION.findall(rest, second_thought.end())]
        return bool(named) and named[-1] in others
    return False


def official_letter(benchmark: str, reply: str) -> str | None:
    """The letter by the benchmark's own rule, which published figures use.

    HELM reads MMLU's answer from the first token. MMLU-Pro's scorer takes the first "answer is (X)", then an
    "Answer: X", then the last lone capital, and then a guess.
    """
    if benchmark != "mmlu-pro":
        first = re.match(r"\s*+([A-J])\b", reply)
        return first[1] if first else None
    if stated := re.search(r"answer is \(?([A-J])", reply):
        return stated[1]
    if labelled := re.search(r"(?m)^.*[aA]nswer:\s*+([A-J])", reply):
        return labelled[1]
    capitals = re.findall(r"\b[A-J]\b", reply)
    return capitals[-1] if capitals else _OFFICIAL_GUESS
