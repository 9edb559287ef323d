"""Keep a slip in a name from making a second record of someone who is here already."""

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.named import clean_name
from kiosk_admin.site.near_names import NearNames
from kiosk_admin.site.store import Site


class SimilarName(KioskError):
    """A new name may be another spelling of a known one. Someone must say which it is."""

    def __init__(self, name: str, known: str) -> None:
        super().__init__(
            f"{name!r} may be another spelling of {known!r}",
            f"if they are one person, write {known!r}; if not, give --different-person",
        )
        self.known = known
        self.question = f"{known} is already here. Is {name} a different person?"


class NameCheck:
    """The names in use at a site. A revoked person holds no name."""

    def __init__(self, site: Site, apart_from: str = "") -> None:
        self._near = NearNames[str]()
        self._taken: set[str] = set()
        query = "SELECT name FROM people WHERE status != 'revoked' AND id != ?"
        for name in site.column(query, apart_from):
            self.add(name)

    def add(self, name: str) -> None:
        self._near.add(name, name)
        self._taken.add(name_key(name))

    def refuse_similar(self, name: str) -> None:
        """A name that is in use passes, because it makes no new person."""
        if name_key(name) not in self._taken and (similar := self._near.like(name)):
            raise SimilarName(clean_name(name), similar[0])
