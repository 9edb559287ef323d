"""When two names in a staff list and in the site are, or may be, one name written two ways."""

import re
import unicodedata

from kiosk.names import name_key


def bare_name(name: str) -> str:
    """Equal for "O'Neil-Roy, Zoe" and "Zoe ONeil Roy", which are surely one name."""
    surname, _, first_names = name_key(name).partition(",")
    return re.sub(r"[ .,'-]", "", first_names + surname)


def unaccented_name(name: str) -> str:
    """Equal for "Zoë" and "Zoe" too, which may be one name or two."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", bare_name(name)))
