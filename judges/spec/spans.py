"""Where in a text a quoted span lies. Offsets count Unicode code points from 0, and a span ends before `end`."""

import re
import unicodedata

Place = tuple[int, int]

_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "HALFWIDTH")


def places(span: str, text: str) -> list[Place]:
    """Each place where the text has the span. If any of them cuts no word, only those count: `in` is not in `thing`."""
    forms = dict.fromkeys([span, *(unicodedata.normalize(form, span) for form in ("NFC", "NFD"))])
    patterns = [re.escape(form) for form in forms]
    patterns += [r"\s+".join(map(re.escape, form.split())) for form in forms if form.strip()]
    patterns += [re.sub("['‘’]", "['‘’]", re.sub('["“”„]', '["“”„]', pattern)) for pattern in patterns]
    for pattern in patterns:
        if found := [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]:
            return [place for place in found if not any(cuts_a_word(text, end) for end in place)] or found
    return []


def cuts_a_word(text: str, offset: int) -> bool:
    return 0 < offset < len(text) and _is_in_words(text[offset - 1]) and _is_in_words(text[offset])


def _is_in_words(character: str) -> bool:
    """A letter, digit or accent of a script that has spaces between its words."""
    return unicodedata.category(character)[0] in "LNM" and not unicodedata.name(character, "").startswith(_UNSPACED)


def carried_over(place: Place, text: str, other: str) -> Place:
    """The same place in a copy of the text that differs only in its spacing, or in how its accents are encoded."""
    if text == other:
        return place
    before, through = (_size(text[:end]) for end in place)
    offsets = [offset for offset, character in enumerate(other) for _ in range(_size(character))]
    start = offsets[before] if before < len(offsets) else len(other)
    return (start, offsets[through - 1] + 1) if through > before else (start, start)


def _size(text: str) -> int:
    return sum(not character.isspace() for character in unicodedata.normalize("NFD", text))
