"""Whether a reply still holds to an answer that it has stated.

There are too many ways to change one's mind to list them. So an answer falls as soon as the reply names another option,
unless that option is plainly dismissed or only listed.
"""

import re

CLOSING = r"[)\]}*$_\"'`\\]"  # a bracket, a quotation mark or markup that may follow a letter
_HEDGE = re.compile(
    rf"{CLOSING}*+ *+(?:,? *+(?:or|and)|[,/&]) *+[(\[*\"]*+[A-J](?![\w'’]| (?!(?:and|or|are)\b)[a-z])"
    rf"|{CLOSING}*+ ++or ++[(\[*]*+[A-J]\b|{CLOSING}*+ ?\?"
)
_DENIED = re.compile(
    r"[)\]}*$]*+[\s,.?!…—–-]*+(?:but )?(?:(?:no|nope)[,.!:;…—–]|wait[,.!]? no\b|scratch that"
    r"|(?:(?:that|this|which|it) ?)?(?:is|was|'s|’s) (?:wrong|incorrect|a mistake|not (?:right|correct)))"
    r"|[.):][^\n.]{0,80}?(?<=[-–—:.)] )incorrect\b",
    re.IGNORECASE,
)
_SECOND_THOUGHT = re.compile(
    r"(?:^|[.!?,;…—–]) *+(?:but |no )?(?:wait|actually|hmm+|oops|sorry|correction|just kidding)\b"
    r"|\bhowever,? (?:that|this)(?: is|['’]s| was) (?:wrong|incorrect|mistaken|a mistake)\b"
    r"|\b(?:on (?:second thoughts?|reflection)|I was wrong|my mistake|reconsider\w*"
    r"|I(?:['’]\w+| am| will| must)? (?:chang|switch|revis|retract|take (?:that|it) back)\w*)",
    re.IGNORECASE | re.MULTILINE,
)
# A letter that stands alone, or several in a list. `A` and `I` before most words are words themselves.
_LETTER = r"(?<![\w'’°/^\\-])(?:[B-HJ]|[AI](?! (?!(?:is|was|and|or|instead|fits|seems)\b)[a-z]))(?![\w'’+#/-]|\.\w| ?=)"
_NAMED = re.compile(rf"(?:{_LETTER}|(?<=\()[a-j](?=\))(?<!\w\(.))(?:[)*]*+(?:,|,? (?:and|or|nor)) [(*]*+{_LETTER})*+")
_STARTS_A_NAME = re.compile(
    r"\b(?:vitamin|hepatitis|influenza|type|group|class|factor|protein|phase|stage|grade|point|matrix|set|compound"
    r"|company|firm|country|section|article|statement|scenario|figure|table|angle|side|vertex|event|node)s? \Z"
    r"|\d \Z|\w\(\Z",  # a unit, as in `100 C`, or an argument, as in `P(A)`
    re.IGNORECASE,
)
_ENDS_A_NAME = re.compile(r" (?:cell|lymphocyte|virus|vitamin)")
_OPTIONS_OWN_TEXT = re.compile(r"[)*]*+[.):][)*]*+ [^\n.,;:?!]{1,80}(?=\n|\Z)")
_SENTENCE_BREAK = re.compile(r"\n|(?<!\b[A-J])[.!?]\s")
_CLAUSE_BREAK = re.compile(r"[\n,;.!?—–]|\b(?:but|so|since|because|as|which|and)\b")
_TOPIC_BREAK = re.compile(r"\n|[.,;:] (?:and )?")
_AND_ANOTHER = re.compile(r"\A (?:and|or) (?:[\w-]+ ){1,4}\([A-J]\)")  # as in `the lung (B) and the skin (C) are not`
_OPENS = re.compile(r"[\s*(#>•-]*+(?:(?:options?|choices?|answers?|while|although) [*(]*+){0,2}", re.IGNORECASE)
_DISMISSES = re.compile(
    r"n['’]t\b|\b(?:not|never|cannot|neither|incorrect\w*|wrong\w*|false|fails?|(?<!the )only|too|less|second|if|unlike"
    r"|than|instead of|distractors?|eliminat\w+|ruled? out|other (?:options|choices|answers))(?:\b|_)",
    re.IGNORECASE,
)
_DESCRIBES = re.compile(r" (?:refers?|describes?|relates?|concerns?|applies)\b")
_GOES_ON_TO_DISMISS = re.compile(
    r"\b(?:which|but(?: it| this)?) (?:is|are|was|does|do|would)(?:n['’]t| not| incorrect)"
)
_ENDORSES = re.compile(r"\b(?:correct|right|best|better|answer|fits|instead)\b", re.IGNORECASE)
_NEAR = 400  # characters on each side of a letter that tell how it is meant


def is_withdrawn(letter: str, rest: str, others: set[str]) -> bool:
    """Whether what follows an answer hedges it, denies it, or turns to one of the `others`."""
    if _HEDGE.match(rest) or _DENIED.match(rest):
        return True
    rest = _still_open(letter, rest)
    is_denied = (
        rf"\bnot [(*]*+{letter}\b(?! [a-z])|\b{letter}[)*]*+ (?:is|was) (?:wrong|incorrect|not (?:right|correct))"
    )
    if re.search(is_denied, rest) or _SECOND_THOUGHT.search(rest):
        return True
    named = [match for match in _NAMED.finditer(rest) if _letters(match) & others and not _is_in_a_name(match)]
    listed = [match for match in named if _is_a_topic(match)]
    goes_through_options = len({match[0] for match in listed}) > 1
    return not all(_is_set_aside(match, goes_through_options and _is_a_topic(match)) for match in named)


def _still_open(letter: str, rest: str) -> str:
    """What comes after the option's own text, and after the last time that the answer is confirmed."""
    confirmed = rf"\b{letter}[)*]*+ (?:still )?(?:holds|stands|is (?:indeed |the )?(?:correct|right|best))(?: \w+)?[.!]"
    after = re.split(confirmed, rest)[-1]
    own_text = _OPTIONS_OWN_TEXT.match(after)
    if own_text and not _ENDORSES.search(own_text[0]) and not _SECOND_THOUGHT.search(own_text[0]):
        is_about_letters = re.search(r"\b(?:both|and|or) [A-J]\b", own_text[0], re.IGNORECASE)
        return after[own_text.end() :] if is_about_letters else after
    return after


def _letters(match: re.Match[str]) -> set[str]:
    return set(re.findall(r"\b[A-J]\b", match[0].upper()))


def _around(match: re.Match[str]) -> tuple[str, str]:
    return match.string[max(0, match.start() - _NEAR) : match.start()], match.string[match.end() : match.end() + _NEAR]


def _is_in_a_name(match: re.Match[str]) -> bool:
    """As in `vitamin C` and `B cells`."""
    before, after = _around(match)
    return bool(_STARTS_A_NAME.search(before) or _ENDS_A_NAME.match(after))


def _is_a_topic(match: re.Match[str]) -> bool:
    """Whether an option opens a line or a clause that says something of it."""
    before, after = _around(match)
    *earlier, opening = _TOPIC_BREAK.split(before)
    return bool(earlier and _OPENS.fullmatch(opening) and re.search(r"\w", after.partition("\n")[0]))


def _is_set_aside(match: re.Match[str], is_listed: bool) -> bool:
    """Whether the words around an option dismiss it. In a list, it is enough that they do not back it."""
    before, after = _around(match)
    after = after.lstrip(")*.:")
    after = _AND_ANOTHER.sub("", after)
    clause = f"{_CLAUSE_BREAK.split(before)[-1]} {_CLAUSE_BREAK.split(after)[0]}"
    if _DISMISSES.search(clause.split(" than ")[0] if " than " in after else clause):
        return True
    if is_listed:
        own_words = _NAMED.split(after.partition("\n")[0], maxsplit=1)[0]
        return bool(_DISMISSES.search(own_words)) or not _ENDORSES.search(own_words)
    sentence = _SENTENCE_BREAK.split(after)[0]
    is_described = _DESCRIBES.match(sentence) and _DISMISSES.search(sentence)
    return bool((is_described or _GOES_ON_TO_DISMISS.search(sentence)) and not _ENDORSES.search(clause))
