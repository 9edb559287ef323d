"""`python -m kiosk.recogniser CONFIG`, which the door starts."""

import os
import signal
import sys
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.ipc.handover import take_over
from kiosk.ipc.messages import Trouble
from kiosk.recogniser.link import DoorLink


def main() -> None:
    link = DoorLink.on_stdio()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the door, which then ends us
    # The arrays are small, and the libraries' idle threads would spin. Set before they load.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    from kiosk.recogniser.loop import Recogniser

    try:
        Recogniser(take_over(Path(sys.argv[1])), link).run()
    except (KioskError, OSError) as error:
        link.send(Trouble("camera", f"the recogniser cannot run: {error}"))
    # Threads may be inside a driver or a model, where an orderly shutdown would hang or abort.
    os._exit(0)


if __name__ == "__main__":
    main()
