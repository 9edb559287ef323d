"""Keep a slip in a name from making a second record of someone who is here already."""

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.barred import anyone_barred, is_barred
from kiosk_admin.site.names.named import clean_name
from kiosk_admin.site.names.near_names import NearNames
from kiosk_admin.site.people import former_names
from kiosk_admin.site.store import Site


class SimilarName(KioskError):
    """A new name may be another spelling of a known one. Someone must say which it is."""

    def __init__(self, name: str, known: str, how: str = "may be another spelling of") -> None:
        super().__init__(
            f"{name!r} {how} {known!r}",
            f"if they are one person, write {known!r}; if not, give --different-person",
        )
        self.known = known
        self.question = f"{known} is already here. Is {name} a different person?"


class RevokedName(SimilarName):
    """A new name is, or is like, that of someone who was revoked."""

    def __init__(self, name: str) -> None:
        remedy = "if this is someone else, give --different-person"
        KioskError.__init__(self, f"a person named {name!r} was revoked", remedy)
        self.known = name
        self.question = f"A person named {name} was revoked. Is this a different person?"


class NameCheck:
    """The names that people at a site have, or once had."""

    def __init__(self, site: Site, apart_from: str = "") -> None:
        self._near = NearNames[str]()
        self._taken: set[str] = set()
        self._former = NearNames[str]()
        self._site = site
        self._anyone_barred = anyone_barred(site)
        query = "SELECT id, name FROM people WHERE status != 'revoked' AND id != ?"
        names = dict(site.db.execute(query, (apart_from,)))
        for name in names.values():
            self.add(name)
        for person_id, name in former_names(site):
            if person_id in names:
                self._former.add(name, names[person_id])

    def add(self, name: str) -> None:
        self._near.add(name, name)
        self._taken.add(name_key(name))

    def refuse_similar(self, name: str) -> None:
        """A name that is in use passes, because it makes no new person."""
        if name_key(name) in self._taken:
            return
        if similar := self._near.like(name):
            raise SimilarName(clean_name(name), similar[0])
        if self._anyone_barred and is_barred(self._site, name, None):
            raise RevokedName(clean_name(name))
        if renamed := self._former.like(name):
            raise SimilarName(clean_name(name), renamed[0], "was an earlier name of")
