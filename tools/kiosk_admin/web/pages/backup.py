"""Download a backup."""

from kiosk_admin.backup.sealed_file import MIN_PASSPHRASE_LENGTH
from kiosk_admin.operations.backup import back_up
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit

routes = Routes()


@routes.get("/backup", Who.ADMINISTRATOR)
def backup_page(visit: Visit) -> Reply:
    return visit.render("site/backup.html", min_length=MIN_PASSPHRASE_LENGTH)


@routes.post("/backup", Who.ADMINISTRATOR, backup_page, doing="Making a backup")
def download_backup(visit: Visit) -> Reply:
    form = visit.form
    if form.secret("passphrase") != form.secret("repeated"):
        raise form.mistake("repeated", "the two passphrases differ")
    path = visit.scratch.new_file(f"hand-kiosk-{visit.site.today()}.backup")
    with form.blaming("passphrase"):
        back_up(visit.site, path, form.secret("passphrase"))
    return Reply(download=path)
