"""`demo --office`, as a newcomer starts and stops it."""

import os
import re
import subprocess
import sys
from urllib.request import urlopen

import pytest

from kiosk_admin.operations.fleet.status import door_statuses
from kiosk_admin.site.store import open_site
from tests.support.programs import admin, wait_for


@pytest.mark.slow
@pytest.mark.real_time
def test_the_offices_demo_has_live_doors_and_history_and_keeps_nothing(tmp_path):
    command = [sys.executable, "-m", "kiosk_admin", "demo", "--office"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            link = next(line.strip() for line in demo.stdout if re.match(r"\s*http://127", line))
            with urlopen(link) as page:
                assert b"password" in page.read()
            (folder,) = tmp_path.glob("kiosk-demo-*/site")
            assert "Dev Patil" in admin(folder, "struggling").stdout
            live = "SELECT kind FROM door_events WHERE log_id != 'history' AND person_id NOT NULL"
            with open_site(folder) as site:
                assert wait_for(lambda: site.value(live), 90) == "granted"
                assert [(bool(d.lock), d.lacks) for d in door_statuses(site)] == [(True, [])] * 3
        finally:
            demo.terminate()
            demo.communicate()
    assert demo.returncode == 0
    assert not list(tmp_path.glob("kiosk-demo-*"))
