"""When two names are, or may be, one name written two ways."""

import re
import unicodedata
from collections import defaultdict

from kiosk.names import name_key

# Letters that have no accent to take off, as people type them on an English keyboard.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_SEPARATORS = r"[ .,_\u2010-\u2015-]"


class NearNames[Holder]:
    """An index of names. It finds those that a new name may be another spelling of.

    Accents, punctuation and the order of the words may differ. A different letter or digit makes
    a different name, or `Ann` and `Anna`, and `p001` and `p002`, would all need confirming.
    """

    def __init__(self) -> None:
        self._holders: dict[str, list[Holder]] = defaultdict(list)

    def add(self, name: str, holder: Holder) -> None:
        for spelling in spellings_of(name):
            self._holders[spelling].append(holder)

    def like(self, name: str) -> list[Holder]:
        """The holders of this name and of names like it. One may come more than once."""
        return [holder for key in spellings_of(name) for holder in self._holders.get(key, ())]


def bare_name(name: str) -> str:
    """Equal for "O'Neil-Roy, Zoe" and "Zoe ONeil Roy", which are surely one name."""
    return "".join(_words(name_key(name)))


def spellings_of(name: str) -> list[str]:
    """Two names may be one if they share any of these."""
    key = name_key(name)
    forms = [key] if key.isascii() else [_unaccented(key), _unaccented(key.translate(_SPELT_OUT))]
    spellings = []
    for words in map(_words, forms):
        spellings += ["".join(words), "".join(sorted(words))]
    return list(dict.fromkeys(spellings))


def search_text(key: str) -> str:
    """A name's key without accents and punctuation. A second line has its umlauts spelt out."""
    if not key.isascii():
        key = f"{_unaccented(key)}\n{_unaccented(key.translate(_SPELT_OUT))}"
    return key.replace("'", "").replace(",", " ").replace("-", " ").replace(".", " ")


def _words(key: str) -> list[str]:
    """First names first. Numbers stay apart and in order, since 1-11 is not 11-1."""
    surname, _, first_names = re.sub(r"['`\u2018\u02bc]", "", key).partition(",")
    joined = re.sub(rf"(?<=\d){_SEPARATORS}+(?=\d)", "/", f"{first_names} {surname}")
    return re.split(_SEPARATORS, joined)


def _unaccented(text: str) -> str:
    unmarked = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unmarked.translate(_PLAIN_LETTERS)
