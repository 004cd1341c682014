"""Checks of the settings that give a judge a format of its own: `template` and `pattern`."""

import re
from string import Template


class PromptTemplate(Template):
    """`$name`, or `${any field.name}`."""

    braceidpattern = r"[^{}\n$]+"


def checked_template(text: str) -> str:
    if not PromptTemplate(text).is_valid():
        raise ValueError("a `$` must start a name, such as $question. For a dollar sign, write $$")
    return text


def checked_pattern(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(
            f"this is not a regular expression ({error}). In a file, put single quotes around it"
        ) from None
    if groups != 1:
        raise ValueError(
            f"a pattern needs exactly one group, around the answer, and this has {groups}. "
            r"An example is '\[RESULT\] (\d+)'; write (?:...) for any other brackets"
        )
    return pattern
