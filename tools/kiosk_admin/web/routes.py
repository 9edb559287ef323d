"""How a page states its address and who may use it. There is no default for who."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from kiosk_admin.web.visit import Reply, Visit

type Page = Callable[[Visit], Reply]


class Who(Enum):
    ANYONE = "anyone"  # only for logging in
    STAFF = "both roles"
    ADMINISTRATOR = "administrators"


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    who: Who
    page: Page
    again: Page | None = None  # draws the form again after a mistake
    upload_bytes: int = 0
    doing: str = "Saving"  # the title of the page that waits, if the work takes long
    camera: bool = False  # that page sends the browser's camera pictures


class Routes(list[Route]):
    def get(self, path: str, who: Who) -> Callable[[Page], Page]:
        """A page that changes nothing."""
        return self._adder(lambda page: Route("GET", path, who, page))

    def post(
        self,
        path: str,
        who: Who,
        again: Page | None,
        *,
        upload_bytes: int = 0,
        doing: str = "Saving",
        camera: bool = False,
    ) -> Callable[[Page], Page]:
        return self._adder(
            lambda page: Route("POST", path, who, page, again, upload_bytes, doing, camera)
        )

    def _adder(self, route_for: Callable[[Page], Route]) -> Callable[[Page], Page]:
        def add(page: Page) -> Page:
            self.append(route_for(page))
            return page

        return add
