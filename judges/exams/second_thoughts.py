"""Whether a reply still holds to an answer that it has stated.

There are too many ways to change one's mind to list them. So an answer falls as soon as the reply names another option,
unless that option is plainly dismissed or only listed.
"""

import re
from collections.abc import Iterator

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
    mentions = list(_mentions(rest, others))
    goes_through_options = len({named for named, before, after in mentions if _is_a_topic(before, after)}) > 1
    return not all(_is_set_aside(before, after, goes_through_options) for _, before, after in mentions)


def _still_open(letter: str, rest: str) -> str:
    """What comes after the option's own text, and after the last time that the answer is confirmed."""
    confirmed = rf"\b{letter}[)*]*+ (?:still )?(?:holds|stands|is (?:indeed |the )?(?:correct|right|best))(?: \w+)?[.!]"
    after = re.split(confirmed, rest)[-1]
    own_text = _OPTIONS_OWN_TEXT.match(after)
    if own_text and not _ENDORSES.search(own_text[0]) and not _SECOND_THOUGHT.search(own_text[0]):
        is_about_letters = re.search(r"\b(?:both|and|or) [A-J]\b", own_text[0], re.IGNORECASE)
        return after[own_text.end() :] if is_about_letters else after
    return after


def _mentions(text: str, letters: set[str]) -> Iterator[tuple[str, str, str]]:
    """Each mention of these options, with what comes before and after it. `vitamin C` and `B cells` are none."""
    for match in _NAMED.finditer(text):
        before, after = text[max(0, match.start() - _NEAR) : match.start()], text[match.end() : match.end() + _NEAR]
        names_one = letters.intersection(re.findall(r"\b[A-J]\b", match[0].upper()))
        if names_one and not _STARTS_A_NAME.search(before) and not _ENDS_A_NAME.match(after):
            yield match[0], before, after


def _is_a_topic(before: str, after: str) -> bool:
    """Whether an option opens a line or a clause that says something of it."""
    *earlier, opening = _TOPIC_BREAK.split(before)
    return bool(earlier and _OPENS.fullmatch(opening) and re.search(r"\w", after.partition("\n")[0]))


def _is_set_aside(before: str, after: str, goes_through_options: bool) -> bool:
    """Whether the words around an option dismiss it. In a list, it is enough that they do not back it."""
    is_listed = goes_through_options and _is_a_topic(before, after)
    after = _AND_ANOTHER.sub("", after.lstrip(")*.:"))
    clause = f"{_CLAUSE_BREAK.split(before)[-1]} {_CLAUSE_BREAK.split(after)[0]}"
    if _DISMISSES.search(clause.split(" than ")[0] if " than " in after else clause):
        return True
    if is_listed:
        own_words = _NAMED.split(after.partition("\n")[0], maxsplit=1)[0]
        return bool(_DISMISSES.search(own_words)) or not _ENDORSES.search(own_words)
    sentence = _SENTENCE_BREAK.split(after)[0]
    is_described = _DESCRIBES.match(sentence) and _DISMISSES.search(sentence)
    return bool((is_described or _GOES_ON_TO_DISMISS.search(sentence)) and not _ENDORSES.search(clause))
