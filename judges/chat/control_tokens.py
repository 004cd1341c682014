"""Keeping a text from being read as a model's control tokens, such as the one that ends a turn.

A server finds them by their exact spelling anywhere in a prompt, and no request can turn that off. A space of no width
after the first character spoils the spelling, and a judge still reads the same text.
"""

import re

BREAK = "\u200b"

# Tokens that are spelled like tags of HTML or XML, which ordinary texts hold too, and so are told by their names.
_LIKE_TAGS = (
    r"s|bos|eos|pad|mask|cls|sep|sop|eop|eod|eot|eom|unused\d+|extra_id_\d+|SPECIAL_\d+|reserved_\d+"
    r"|think|thought|tool_calls?|tool_responses?|arg_key|arg_value|fim_\w+|(?:BOS|EOS|EOP)_TOKEN|\w+_soft_token"
    r"|(?:start|end|begin|beginning)_of_\w+|(?:im|turn)_(?:start|end)|(?:seed|minimax|mm):\w+|longcat_\w+|用户|AI"
)
_IN_SQUARE_BRACKETS = (
    r"INST|SYSTEM_PROMPT|THINK|TOOL_[A-Z]+|AVAILABLE_TOOLS|ARGS|CALL_ID|IMG(?:_[A-Z]+)?|PREFIX|MIDDLE|SUFFIX"
    r"|[gs]?MASK|CLS|SEP|PAD|BOS|EOS|unused\d+|control_\d+"
)
_FORMS = (
    r"<(?=[|｜][^\s<>]{1,100}>|[^\s<>]{1,100}[|｜]>)",  # <|im_end|>, <|turn> and <turn|>, with either kind of bar
    rf"<(?=/?(?:{_LIKE_TAGS})>|</?SYS>>)",
    rf"\[(?=/?(?:{_IN_SQUARE_BRACKETS})\]|\|\w{{1,40}}\|\]|e~\[)",  # Mistral, EXAONE and MiniMax
    r"\](?=~!?b[\[\]])",  # MiniMax
    r"◁(?=/?\w{1,40}▷)",  # Kimi
)
_TOKEN = re.compile("|".join(_FORMS))
_BROKEN = re.compile(r"([<\[\]◁])(?:\u200b|\\u200[bB])")  # JSON may spell it out


def as_text(text: str) -> str:
    """A text for a prompt. One with no control token in it is not changed."""
    if not ("<" in text or "[" in text or "]" in text or "◁" in text):  # far quicker than the search
        return text
    broken = _TOKEN.sub(rf"\g<0>{BREAK}", text)
    if '<tool_call name="' in text:  # a conversation's own tags; they have a suffix where its texts hold any
        return broken.replace(f"\n<{BREAK}/tool_call>", "\n</tool_call>")
    return broken


def as_written(quotation: str) -> str:
    """What a judge quotes from such a text, as it stood there at first."""
    return _BROKEN.sub(r"\1", quotation) if BREAK in quotation or "\\u200" in quotation else quotation
