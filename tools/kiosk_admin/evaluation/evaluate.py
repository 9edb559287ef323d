"""One method on one set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from kiosk.errors import KioskError
from kiosk.matching.template import Template
from kiosk.vision.hand import Floats, Image
from kiosk_admin.evaluation.datasets import ONE_FINGER, Dataset
from kiosk_admin.evaluation.door import Stages, Verdicts, judge, read_template, score_door
from kiosk_admin.evaluation.methods import Bsif, choose_regions, describe_all
from kiosk_admin.evaluation.metrics import Estimate, Scores, estimates, not_measurable
from kiosk_admin.evaluation.reading import Cuts, Readings, Shows, cut_sample, read_all
from kiosk_admin.progress import Track
from kiosk_admin.training.scorer import Scorer


@dataclass(frozen=True)
class PaperMethod:
    describe: Callable[[Image], Floats]
    scorer: Scorer
    fingers: Sequence[str] = ()
    parts: Sequence[str] = ()
    missing: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    dataset: Dataset
    method: str
    readings: Readings[Any]
    scores: Scores
    export: Callable[[], bytes]  # the scorer, as ONNX
    verdicts: Verdicts | None = None
    options: Sequence[str] = ()  # those given on the command line

    @property
    def title(self) -> str:
        options = f" with {' '.join(self.options)}" if self.options else ""
        return f"{self.method} on {self.dataset.name}{options}"

    @property
    def release(self) -> str:
        return version("hand-kiosk")

    @property
    def people(self) -> int:
        return len({sample.person for sample, _ in self.readings.enrolled})

    @property
    def not_measurable(self) -> list[str]:
        return not_measurable(self.scores.impostor.size)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return estimates(self.scores)

    def summary(self) -> dict[str, Any]:
        return {
            "set": self.dataset.name,
            "method": self.method,
            **{name: estimate.value for name, estimate in self.estimates.items()},
            "intervals": {name: estimate[1:] for name, estimate in self.estimates.items()},
            "not_measurable": self.not_measurable,
            "options": self.options,
            "release": self.release,
            "split": self.dataset.split,
            "people": self.people,
            "genuine_comparisons": self.scores.genuine.size,
            "impostor_comparisons": self.scores.impostor.size,
            "naming": self.dataset.naming,
            "identities": len(self.readings.identities),
            "enrolled": len(self.readings.enrolled),
            "probes": len(self.readings.probes),
            "lost_probes": self.readings.lost_probes,
            "unusable": len(self.readings.unusable),
            "skipped": len(self.dataset.skipped),
            "unusable_files": self.readings.unusable,
            "skipped_files": self.dataset.skipped,
            "verdicts": self.verdicts and self.verdicts._asdict(),
        }

    def save_scores(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                version=1,
                scores=self.scores.table,
                identities=self.readings.identities,
                truth=self.scores.truth,
                probes=[str(sample.path) for sample, _ in self.readings.probes],
            )


def what_it_shows(dataset: Dataset, crops: bool) -> Shows:
    if crops:
        return "crops"
    if any(len(sample.files) > 1 for sample in dataset.enrolled):
        raise KioskError(f"{dataset.name} holds ready-cut regions; give --crops")
    return "fingers" if all(s.hand.startswith(ONE_FINGER) for s in dataset.enrolled) else "hands"


def read_cuts(dataset: Dataset, shows: Shows, dorsal: bool, track: Track) -> Readings[Cuts]:
    return read_all(dataset, partial(cut_sample, shows=shows, dorsal=dorsal), shows, track)


def evaluate_paper(
    dataset: Dataset, shows: Shows, name: str, method: PaperMethod, track: Track
) -> Result:
    readings = read_cuts(dataset, shows, isinstance(method.describe, Bsif), track)
    regions = choose_regions(readings, method.fingers, method.parts)
    features = describe_all(readings, method.describe, regions).without(method.missing)
    return Result(dataset, name, readings, features.score(method.scorer), method.scorer.to_onnx)


def read_templates(dataset: Dataset, shows: Shows, track: Track) -> Readings[Template]:
    if shows != "hands":
        raise KioskError(f"the door needs whole hands, and {dataset.name} holds {shows}")
    return read_all(dataset, read_template, shows, track)


def evaluate_door(dataset: Dataset, shows: Shows, track: Track) -> Result:
    readings = read_templates(dataset, shows, track)
    scores, scorer, *_ = score_door(readings, Stages())
    return Result(dataset, "door", readings, scores, lambda: scorer, judge(readings, scorer))
