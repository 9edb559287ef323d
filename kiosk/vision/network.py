"""Run one of MediaPipe's networks with LiteRT."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from kiosk.vision.hand import Floats, Image

WEIGHTS = Path(__file__).parent / "weights"
DIMMEST_WHITE = 48


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and has no switch for that."""
    stderr = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


class Network:
    """A square view of a frame in, arrays out."""

    def __init__(self, model: bytes, side: int) -> None:
        self._interpreter = Interpreter(model_content=model, num_threads=1)
        view = self._interpreter.get_input_details()[0]["index"]
        self._interpreter.resize_tensor_input(view, [1, side, side, 3])
        with _silenced_stderr():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(view)
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, seen: Image) -> list[Floats]:
        # The networks miss a dim hand on black unless the view is brightened.
        gain = np.float32(1 / max(int(seen.max()), DIMMEST_WHITE))
        np.multiply(cv2.cvtColor(seen, cv2.COLOR_BGR2RGB), gain, self._input()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output)[0] for output in self._outputs]
