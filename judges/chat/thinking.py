"""Where a model's thinking ends and its answer begins: one rule for judges, examinees and judged replies.

Thinking opens a reply, and a mark closes it. The opening mark may be missing, since many chat templates write it
themselves. A mark in code, in quotes or in the middle of a sentence is only mentioned.
"""

import re
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

_NAME = r"(?i:(?:\w{1,12}[:|])?(?:think|thinking|thoughts?|reasoning|scratchpad|inner_monologue)(?::\w{1,12})?)"
_OPENINGS = (
    rf"<[| ]?{_NAME}(?: \w+=[^<>\n]{{0,80}})?[| ]?>",  # DeepSeek, Qwen, Seed, EXAONE and most others
    rf"\[{_NAME}\]",  # Mistral
    rf"◁{_NAME}▷",  # Kimi
    rf"<\|(?i:(?:start|begin)_(?:of_)?{_NAME}|{_NAME}_(?:start|begin)|inner_prefix)\|>",  # Cohere, OpenThinker, Apertus
    r"<(?:\|start\|>assistant<)?\|channel\|>analysis",  # gpt-oss
    r"<\|channel>thought|<unused94>thought",  # Gemma
)
_CLOSINGS = (
    rf"<[| ]?/ ?{_NAME}[| ]?>",
    rf"\[/{_NAME}\]",
    rf"◁/{_NAME}▷",
    rf"<\|(?i:end_(?:of_)?{_NAME}|{_NAME}_end|inner_suffix)\|>",
    r"<(?:\|start\|>assistant<)?\|channel\|>final(?: ?<\|constrain\|>\w+)?(?:<\|message\|>)?",
    r"assistantfinal",  # gpt-oss, once its special tokens are dropped
    r"<channel\|>|<unused95>",
    r"\[BEGIN FINAL RESPONSE\]",  # Apriel
    r"<\|end\|><\|begin\|>assistant<\|content\|>",  # Solar
)
_MARK = re.compile("|".join(_OPENINGS + _CLOSINGS))
_IN_EVERY_MARK = ("<", "[", "◁", "assistantfinal")  # each mark above has one of these
_CLOSING = re.compile("|".join(_CLOSINGS))
# These close with words that say nothing without their opening: Granite, Open WebUI, Ollama's terminal and gpt-oss.
_WHOLE_THOUGHT = re.compile(
    r"\s*+(?:Here(?: is|'s) my thought process:.*?Here(?: is|'s) my response:"
    r'|<details type="reasoning".*?</details>|Thinking\.\.\.\n.*?\.\.\.done thinking\.'
    r"|analysis\s.*?[.!?\n]\s?assistant\s++final\s)",
    re.DOTALL,
)
_BARE_CHANNEL = re.compile(r"\s*+(?:assistant)?analysis(?:We|I|The|This|User|Let|Need|Okay|First)\b")
_TOOL_CHANNEL = re.compile(r"(?:<\|channel\|>|assistant)commentary")
_ANSWER_OPENS = re.compile(r"[\s\ufeff]*+(?:<\|(?:START_RESPONSE|START_TEXT|begin_of_solution)\|>\s*+)?")
_ANSWER_ENDS = re.compile(
    r"(?:<\|(?:END_RESPONSE|END_TEXT|END_OF_TURN_TOKEN|end_of_solution|return|end)\|>\s*+|<turn\|>\s*+"
    r"|\[END FINAL RESPONSE\]\s*+){1,3}\Z"
)
_QUOTED = re.compile(
    r"(?<![`~])(?P<fence>`{3,}+|~{3,}+)[\w+#.-]*+[ \t\r]*+\n(?:(?!(?P=fence)).)*+(?P=fence)(?!\w)|`[^`\n]++`"
    r'|[:,\[{]\s*+"(?:[^"\\]++|\\.)*+"(?=\s*+[:,\]}])'  # a string of JSON
    r"""|(?<![\w.!?])[rbf]?(?P<quote>["'])(?!\s)(?:(?!(?P=quote))[^\n]){1,200}+(?P=quote)(?!\w)"""  # a string of code
    r"|[“‘「][<\[◁][^\s”’」]{1,40}[”’」]",
    re.DOTALL,
)
# Prompts ask for elements of these names, and XML has them. They are thinking only before an answer in plain words.
_ELEMENT = re.compile(r"<(?:\w+:)?(?:reasoning|thoughts?)\b", re.IGNORECASE)
_ANOTHER_ELEMENT = re.compile(r"<(\w++)[^<>]*+>.*</\1>", re.DOTALL)
_INDENTED = re.compile(r"\n(?: {2,}|\t+)\Z")
_AFTER_A_WORD = re.compile(r"(?:[\w,] \(?|\*\*|(?:\A|\n) *[-*|] |[\u3040-\u9fff])\Z")
_SENTENCE_GOES_ON = re.compile(r"\**(?:[.,;:)?!](?:\s|\Z)| [a-z(|]|[，。、和之])")
_EMPTY_PAIR = re.compile(rf"(?:{'|'.join(_OPENINGS)})[ .…]*\Z")
_NEAR = 40  # characters before a mark that tell how it is used


class Split(NamedTuple):
    """A reply's answer is `text[start:end]`."""

    start: int
    end: int
    unfinished: bool = False  # the reply ends inside a thought, so it has no answer
    doubtful: bool = False  # what lies outside the answer may be words that were meant to be read


def split_thinking(text: str) -> Split:
    whole = _WHOLE_THOUGHT.match(text)
    start = whole.end() if whole else 0
    may_have_marks = any(part in text for part in _IN_EVERY_MARK)  # far quicker than the search
    marks = list(_MARK.finditer(text, start)) if may_have_marks else []
    split = _by_marks(text, marks, start) if marks else Split(start, len(text))
    if not split.start and _BARE_CHANNEL.match(text):
        return Split(len(text), len(text), unfinished=True, doubtful=True)
    if split.unfinished or not (split.start or text.startswith("<|START_")):
        return split
    start = _first_word(text, split.start)
    ending = _ANSWER_ENDS.search(text, start)
    has_called_a_tool = bool(_TOOL_CHANNEL.search(text, 0, start))
    return Split(start, ending.start() if ending else len(text), doubtful=split.doubtful or has_called_a_tool)


def after_thinking(text: str) -> str:
    """The answer of a judge or an examinee. It is empty where the reply ends inside a thought."""
    split = split_thinking(text)
    return text[split.start : split.end]


def without_thinking(text: str) -> str:
    """What a user saw of a reply. Raises ValueError where that cannot be told."""
    split = split_thinking(text)
    if split.doubtful:
        mark = _MARK.search(text)
        raise ValueError(f"has '{mark[0] if mark else text[:12]}' where it may mark thinking or be a part of the reply")
    return text[split.start : split.end]


def _by_marks(text: str, marks: list[re.Match[str]], start: int) -> Split:
    first_word = _first_word(text, start)
    marks = _outside_elements(text, marks, first_word)
    closings = {mark.start() for mark in marks if _CLOSING.fullmatch(mark[0])}
    last_closing = max(closings, default=-1)
    quotes = [edge for quote in _QUOTED.finditer(text) for edge in quote.span()]
    opening: re.Match[str] | None = None  # of the thought that is open
    doubtful = was_mentioned = False
    for mark in marks:
        before = text[max(0, mark.start() - _NEAR) : mark.start()]
        is_quoted = bisect_right(quotes, mark.start()) % 2 == 1
        follows_a_word = bool(_AFTER_A_WORD.search(before))
        goes_on = bool(_SENTENCE_GOES_ON.match(text, mark.end()))
        if mark.start() not in closings:
            is_an_aside = mark[0].startswith("[") and mark[0] != "[THINK]" and mark.start() > last_closing
            if opening or is_an_aside:
                continue
            if mark.start() == first_word:
                opening = mark
                doubtful |= goes_on and mark.start() > last_closing
            elif is_quoted or follows_a_word:
                was_mentioned |= not is_quoted
            else:
                opening, doubtful = mark, True
            continue
        is_mentioned = is_quoted or (follows_a_word and goes_on)
        if opening:
            if mark.start() < last_closing and (is_mentioned or _name(mark) != _name(opening)):
                continue
            doubtful |= is_mentioned
        elif is_mentioned or _EMPTY_PAIR.search(before):
            continue
        else:
            ends_the_text = _first_word(text, mark.end()) == len(text)
            doubtful |= start > 0 or was_mentioned or follows_a_word or goes_on or ends_the_text
        opening, start = None, mark.end()
        first_word = _first_word(text, start)
    return Split(len(text) if opening else start, len(text), unfinished=bool(opening), doubtful=doubtful)


def _outside_elements(text: str, marks: list[re.Match[str]], first_word: int) -> list[re.Match[str]]:
    """The marks but for the pairs of tags that are a part of the reply: elements of XML, and indented examples."""
    in_the_reply: set[int] = set()
    of_thoughts = set()  # the names that this reply thinks under
    for opening, closing in pairwise(marks):
        name = _name(opening)
        if _CLOSING.fullmatch(opening[0]) or not _CLOSING.fullmatch(closing[0]) or _name(closing) != name:
            continue
        is_an_element = _ELEMENT.match(opening[0]) and name not in of_thoughts
        if opening.start() == first_word:
            first_word = _first_word(text, closing.end())  # another thought may follow
            if not is_an_element or _MARK.match(text, first_word) or not _ANOTHER_ELEMENT.match(text, first_word):
                of_thoughts.add(name)
                continue
        if is_an_element or _INDENTED.search(text, opening.start() - _NEAR, opening.start()):
            in_the_reply |= {opening.start(), closing.start()}
    return [mark for mark in marks if mark.start() not in in_the_reply]


def _name(mark: re.Match[str]) -> str:
    """What a tag has in common with the one that closes it. Other marks have no name."""
    name = re.match(rf"[<\[◁][|/ ]*({_NAME})\b", mark[0])
    return name[1].lower() if name else ""


def _first_word(text: str, position: int) -> int:
    """Where the words start that follow a position, past any mark that opens an answer."""
    match = _ANSWER_OPENS.match(text, position)
    return match.end() if match else position
