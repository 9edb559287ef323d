import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The programs that tests start print a traceback for these, and no test allows one.
# paho-mqtt leaves its own socket to the garbage collector when a TLS handshake fails.
os.environ["PYTHONWARNINGS"] = (
    "error::DeprecationWarning,error::ResourceWarning,ignore:unclosed <ssl.SSLSocket"
)


def pytest_collection_modifyitems(items):
    # If the machine stalls for 0.35 s while a clip plays, the door rightly voids the gesture.
    for item in items:
        if item.get_closest_marker("real_time"):
            item.add_marker(pytest.mark.flaky(reruns=2))


@pytest.fixture(scope="session")
def real_hands():
    """The folder of real pictures, which is not part of the project."""
    folder = Path(os.environ.get("KIOSK_HANDS", Path(__file__).parents[2] / "shared" / "hands"))
    if not folder.is_dir():
        pytest.skip(f"no real hands at {folder}")
    return folder
