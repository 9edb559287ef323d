import json

import pytest
from click.testing import CliRunner

from kiosk.cli.main import app
from tests.support.door import write_config
from tests.support.site import SEEDS, enrolled_site, install_site

STAGES = ["motion", "glance", "detect", "carry", "track", "read", "bend"]


def bench(config, *options):
    done = CliRunner().invoke(app, ["--config", str(config), "bench", "--runs", "2", *options])
    assert done.exit_code == 0, done.exception
    return done.stdout


@pytest.mark.parametrize("size", [(320, 240), (4096, 240), (320, 4096), (4096, 3072)])
def test_bench_needs_no_camera_or_bundle_at_any_frame_size(tmp_path, size):
    text = bench(write_config(tmp_path, camera={"width": size[0], "height": size[1]}))
    assert f"{size[0]}x{size[1]}; no bundle" in text
    assert [line.split()[0] for line in text.splitlines()[2:]] == STAGES
    assert not (tmp_path / "state").exists()


def test_bench_matches_against_the_installed_bundle(tmp_path):
    install_site(enrolled_site(tmp_path / "site"), tmp_path / "state")
    timings = json.loads(bench(write_config(tmp_path), "--json"))
    assert timings["people"] == len(SEEDS)
    assert [stage["name"] for stage in timings["stages"]] == [*STAGES, "match"]
    assert all(0 < stage["median_ms"] <= stage["slowest_ms"] for stage in timings["stages"])
