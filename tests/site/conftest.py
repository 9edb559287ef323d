import shlex

import pytest

from kiosk_admin.cli.main import app
from kiosk_admin.operations.staff_lists import import_staff_list
from kiosk_admin.site.store import create_site


@pytest.fixture
def site(tmp_path):
    with create_site(tmp_path / "site", "Europe/Berlin") as site:
        yield site


@pytest.fixture
def run(site, capsys):
    """Run a command line in this process, and return what it printed."""

    def run(line, exit_code=0):
        capsys.readouterr()
        words = ["--site", str(site.folder), *shlex.split(line)]
        with pytest.raises(SystemExit) as ended:
            app.main(words, "kiosk-admin")
        printed = capsys.readouterr()
        assert ended.value.code == exit_code, printed
        return printed.out

    return run


@pytest.fixture
def take(site, tmp_path):
    """Import a staff list, given as text or bytes."""

    def take(content, **options):
        path = tmp_path / "staff.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_staff_list(site, path, **options)

    return take
