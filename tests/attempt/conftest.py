import pytest

from kiosk.attempt.pipeline import FramePipeline
from kiosk.vision.finder import HandFinder
from kiosk_admin.demo.synthetic import draw_still
from tests.support.pipeline import ADA, BEN, enrol, play, verdicts


@pytest.fixture(scope="session")
def finder():
    return HandFinder()


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory, finder):
    seeds = {"ada": ADA, "ben": BEN}
    pictures = {name: [draw_still(seed, take) for take in (0, 1)] for name, seed in seeds.items()}
    return enrol(tmp_path_factory.mktemp("gallery"), finder, pictures)


@pytest.fixture
def outcomes(finder, enrolled):
    """The person and the reason of each verdict that some frames earn."""

    def outcomes(frames, rate=15, **options):
        messages = play(FramePipeline(finder, **options), enrolled, frames, rate)
        return [(verdict.person_id, verdict.reason) for verdict in verdicts(messages)]

    return outcomes
