"""Names as people type them, and when two are the same name."""

import unicodedata


def encodable(text: str) -> str:
    """Bytes that were not UTF-8, as from a terminal set to another code, become `?`."""
    return text.encode(errors="replace").decode()


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, Unicode form or invisible marks."""
    if name.isascii():  # the same result, and far quicker for a long staff list
        return " ".join(name.lower().split())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    visible = "".join(letter for letter in folded if unicodedata.category(letter) != "Cf")
    return " ".join(visible.replace("’", "'").split())
