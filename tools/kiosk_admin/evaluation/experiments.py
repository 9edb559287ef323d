"""The papers' tables and the door's ablation, on any set."""

from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.features.bsif import FILTER_SIZES
from kiosk.features.msalbp import EDGE_FUSIONS
from kiosk.files import is_file
from kiosk.matching.template import Template
from kiosk.vision.hand import Floats
from kiosk.vision.paper_regions import FINGER_NAMES
from kiosk_admin.evaluation.datasets import Region, read_dataset
from kiosk_admin.evaluation.door import Stages, score_door
from kiosk_admin.evaluation.evaluate import read_cuts, read_templates, what_it_shows
from kiosk_admin.evaluation.methods import Bsif, Features, Msalbp, choose_regions, describe_all
from kiosk_admin.evaluation.metrics import not_measurable, rates
from kiosk_admin.evaluation.reading import Cuts, Readings
from kiosk_admin.progress import Track
from kiosk_admin.training.classifiers import RULES
from kiosk_admin.training.filters import choose_filters
from kiosk_admin.training.scorer import bsif_lda, msalbp_fcfnn, msalbp_flfpnn

Row = dict[str, float]
NEIGHBOURHOODS = (8, 1), (8, 2), (16, 2), (16, 3), (24, 3)
OPERATORS = "roberts", "prewitt", "sobel"
ATTIA_TABLES = {"minor": "table 2", "whole": "table 3", "major": "table 4"}
ABLATIONS = {
    "the whole door": Stages(),
    "no MSALBP": Stages(msalbp=False),
    "no BSIF in ranking": Stages(bsif=False),
    "no BSIF or confirming": Stages(bsif=False, confirm=False),
    "no ranking": Stages(msalbp=False, bsif=False),
    "no confirming": Stages(confirm=False),
}


@dataclass(frozen=True)
class Table:
    title: str
    rows: dict[str, Row]
    probes: int
    unusable: int
    not_measurable: list[str]

    @classmethod
    def of(cls, title: str, rows: dict[str, Row], readings: Readings[object]) -> "Table":
        probes = len(readings.probes)
        too_few = not_measurable(probes * (len(readings.identities) - 1))
        return cls(title, rows, probes, len(readings.unusable), too_few)


@dataclass(frozen=True)
class Plan:
    folder: Path
    only: Sequence[str]  # of al-nima, attia and door; none means all that suit the set
    crops: bool
    enrol: int | None
    naming: str | None
    bits: int
    filters: Path | None


def run_experiments(plan: Plan, track: Track) -> Iterator[Table]:
    if plan.filters and is_file(plan.filters) and plan.filters.suffix.lower() != ".npz":
        raise KioskError("the experiments need every size; give --filters a folder or a .npz file")
    banks = [choose_filters(size, plan.bits, plan.filters) for size in reversed(FILTER_SIZES)]
    dataset = fused = read_dataset(plan.folder, plan.enrol, pattern=plan.naming)
    shows = what_it_shows(dataset, plan.crops)
    if plan.crops:
        fused = read_dataset(plan.folder, plan.enrol, fuse=True, pattern=plan.naming)
    subjects = plan.only or ["al-nima", "attia", *(["door"] if shows == "hands" else [])]

    if "al-nima" in subjects:
        yield from al_nima_tables(read_cuts(fused, shows, False, track))
    if "attia" in subjects:
        yield from attia_tables(read_cuts(dataset, shows, True, track), banks, track)
        if len(fused.enrolled) < len(dataset.enrolled):
            readings = read_cuts(fused, shows, True, track)
            choices = {"table 5: fusion of fingers": choose_regions(readings)}
            yield from _by_filter_size(readings, choices, banks, track)
    if "door" in subjects:
        yield door_table(read_templates(dataset, shows, track))


def al_nima_tables(readings: Readings[Cuts]) -> Iterator[Table]:
    regions = choose_regions(readings)

    def table(title: str, rows: dict[str, Row]) -> Table:
        return Table.of(f"Al-Nima {title}", rows, readings)

    @cache
    def joined(describe: Msalbp) -> Row:
        return rates(describe_all(readings, describe, regions).score(msalbp_flfpnn()))

    basic = Msalbp(radius=1)
    yield table("table 1: edge operators", {e: joined(replace(basic, edges=e)) for e in OPERATORS})
    rows = {
        f"{edges}, {fusion}": joined(replace(basic, edges=edges, edge_fusion=fusion))
        for edges in OPERATORS
        for fusion in EDGE_FUSIONS
    }
    yield table("table 2: angle or amplitude", rows)
    rows = {f"{side}x{side}": joined(replace(basic, block=side)) for side in range(3, 16, 2)}
    yield table("figure 9: block sizes", rows)
    rows = {
        f"P={points}, R={radius}": joined(Msalbp(points, radius))
        for points, radius in NEIGHBOURHOODS
    }
    rows["plain LBP, P=8, R=1"] = joined(replace(basic, edges="none"))
    yield table("table 3: neighbourhoods", rows)

    best = describe_all(readings, Msalbp(), regions)
    rows = {rule: rates(best.score(msalbp_fcfnn(rule))) for rule in RULES}
    yield table("table 5: finger fusion", {"FLFPNN": joined(Msalbp()), "FCFNN": rows["sum"]})
    yield table("table 6: fusion rules", rows)
    yield table("table 7: missing fingers", dict(_missing_fingers(best)))


def _missing_fingers(features: Features) -> Iterator[tuple[str, Row]]:
    """One, two and three neighbours, as in the paper, then parts of every finger."""
    shown = dict.fromkeys(region.finger for region in features.regions)
    fingers = ["thumb", *FINGER_NAMES] if shown.keys() == {"thumb", *FINGER_NAMES} else list(shown)
    losses = {
        " + ".join(lost): dict.fromkeys(lost, 1.0)
        for count in range(1, min(3, len(fingers) - 1) + 1)
        for first in range(len(fingers) - count + 1)
        for lost in [fingers[first : first + count]]
    }
    losses |= {f"{n}/3 of each finger": dict.fromkeys(fingers, n / 3) for n in (1, 2)}
    for name, missing in losses.items():
        yield name, rates(features.without(missing).score(msalbp_fcfnn()))


def attia_tables(readings: Readings[Cuts], banks: list[Floats], track: Track) -> Iterator[Table]:
    """A table for each part that the set has, over all its fingers, then for their fusion."""
    regions = choose_regions(readings)
    choices = {
        f"{ATTIA_TABLES.get(part, 'tables 2 to 4')}: {part}": choose_regions(readings, parts=[part])
        for part in sorted(
            {region.part for region in regions}, key=lambda p: ATTIA_TABLES.get(p, p)
        )
    }
    if regions not in choices.values():
        choices["table 5: fusion of regions"] = regions
    return _by_filter_size(readings, choices, banks, track)


def _by_filter_size(
    readings: Readings[Cuts], choices: dict[str, list[Region]], banks: list[Floats], track: Track
) -> Iterator[Table]:
    tables: dict[str, dict[str, Row]] = {title: {} for title in choices}
    for bank in track(banks, "Filter sizes", len(banks)):
        bits, size, _ = bank.shape
        features = describe_all(readings, Bsif(bank), choose_regions(readings))
        for title, regions in choices.items():
            scores = features.only(regions).score(bsif_lda())
            tables[title][f"{size}x{size}, {bits} bits"] = rates(scores)
    for title, rows in tables.items():
        yield Table.of(f"Attia {title}", rows, readings)


def door_table(readings: Readings[Template]) -> Table:
    rows = {}
    for name, stages in ABLATIONS.items():
        scores, _, shortlisted, milliseconds = score_door(readings, stages)
        rows[name] = {**rates(scores), "shortlisted": shortlisted, "ms": milliseconds}
    return Table.of("The door without each of its parts", rows, readings)
