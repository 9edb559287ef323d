"""Read a posted form within its limits, and keep its files only while they are needed."""

import re
import secrets
import shutil
import threading
from asyncio import to_thread
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from kiosk.errors import KioskError
from kiosk.files import make_private_folder
from kiosk_admin.logins.store import digest
from kiosk_admin.web.forms import Form

MAX_FORM_BYTES = 1_000_000
MAX_FILES = 40
HOLD_SECONDS = 3600


class Scratch:
    """A private folder for one request's files. An erasure, or the next start, deletes it too."""

    def __init__(self, site_folder: Path) -> None:
        self._all = site_folder / "cache" / "pages"
        self._own = self._all / secrets.token_hex(8)

    def new_file(self, name: str) -> Path:
        """A path that keeps the end of `name`, since messages show it and its suffix matters."""
        folder = self._own / secrets.token_hex(4)
        for each in (self._all.parent, self._all, self._own, folder):
            make_private_folder(each)
        return folder / (re.sub(r"[^\w .()-]", "_", name)[-60:].strip(". ") or "file")

    def hold(self, key: str, path: Path) -> Path:
        """Keep an upload for a later request, such as the one that follows a preview."""
        make_private_folder(self._held(key).parent)
        held = path.parent.rename(self._held(key)) / path.name
        timer = threading.Timer(HOLD_SECONDS, self.release, [key])
        timer.daemon = True
        timer.start()
        return held

    def held(self, key: str) -> Path:
        for path in self._held(key).glob("*"):
            return path
        raise KioskError("the uploaded file is no longer kept", "choose it again")

    def release(self, key: str) -> None:
        shutil.rmtree(self._held(key), ignore_errors=True)

    def _held(self, key: str) -> Path:
        return self._all / "held" / digest(key).hex()[:16]

    def without_folders(self, text: str) -> str:
        """Messages name an upload by its path, which means nothing to its sender."""
        return re.sub(re.escape(str(self._all)) + r"([/\\]\w+){2}[/\\]", "", text)

    def delete(self) -> None:
        shutil.rmtree(self._own, ignore_errors=True)

    def delete_leftovers(self) -> None:
        shutil.rmtree(self._all, ignore_errors=True)


async def read_form(request: web.Request, upload_bytes: int, scratch: Scratch) -> Form:
    limit = upload_bytes + MAX_FORM_BYTES
    try:
        posted = await request.clone(client_max_size=limit).post()
    except web.HTTPRequestEntityTooLarge as error:
        most = (upload_bytes or MAX_FORM_BYTES) / 1e6
        raise KioskError(f"that is too much to send at once; the limit is {most:g} MB") from error
    except (ValueError, LookupError, RuntimeError, HttpProcessingError) as error:
        raise KioskError("the form arrived damaged", "send it again") from error
    form = Form()
    form.typed.extend((name, text) for name, text in posted.items() if isinstance(text, str))
    files = [file for file in posted.values() if isinstance(file, web.FileField)]
    try:
        if len(files) > MAX_FILES:
            raise KioskError(f"choose {MAX_FILES} files at most")
        for file in files if upload_bytes else ():
            form.files.append(await to_thread(_save, file, scratch))
    finally:
        for file in files:
            file.file.close()
    return form


def _save(upload: web.FileField, scratch: Scratch) -> Path:
    path = scratch.new_file(upload.filename)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path
