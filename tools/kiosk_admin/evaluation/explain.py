"""Draw each stage that a picture goes through."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from kiosk.features.bsif import bsif_codes, load_filters
from kiosk.features.msalbp import angle, edges, msalbp_codes
from kiosk.matching.confirm import THRESHOLD, Probe
from kiosk.matching.rank import BSIF_BITS, BSIF_SIZE
from kiosk.matching.template import Template, read_hand
from kiosk.vision.hand import FINGERS, THUMB, WRIST, Floats, Image
from kiosk.vision.paper_regions import DORSAL_SHAPES, dorsal_corners
from kiosk.vision.regions import REGION_NAMES, cut, cut_regions, region_corners
from kiosk_admin.enrolment.gallery import site_matcher
from kiosk_admin.enrolment.templates import templates_by_hand
from kiosk_admin.evaluation.methods import Bsif
from kiosk_admin.evaluation.reading import find_hand, find_one_finger
from kiosk_admin.site.people import get_person, person_by_id
from kiosk_admin.site.store import Site

# A stage's title, its picture of each region, and a Matplotlib colour map.
Stage = tuple[str, list[Any], str]


class Other(NamedTuple):
    """What a picture is compared with."""

    name: str
    templates: list[Template]
    threshold: float = THRESHOLD


class Explanation(NamedTuple):
    figure: Figure
    verdict: str


def enrolled_as(site: Site, name: str | None, path: Path) -> Other | None:
    """The hands of the named person, or else of whomever the site takes the picture for."""
    matcher = site_matcher(site)
    if name is not None:
        person_id: str | None = get_person(site, name).id
    else:
        template = read_hand(*find_hand(path)).template
        person_id = matcher.identify(template).person_id if template else None
    if person_id is None:
        return None
    hands = templates_by_hand(site, person_id).values()
    templates = [template for hand in hands for template in hand]
    return Other(person_by_id(site, person_id).name, templates, matcher.threshold)


def explain_hand(path: Path, other: Other | None) -> Explanation:
    frame, hand = find_hand(path)
    regions, reading = cut_regions(frame, hand), read_hand(frame, hand)
    filters = load_filters(BSIF_SIZE, BSIF_BITS)
    stages: list[Stage] = [
        ("Region", list(regions.grey), "gray"),
        ("Flattened", list(regions.flat), "gray"),
        ("Sobel edge angles", [angle(*edges(image)) for image in regions.flat], "twilight"),
        ("MSALBP codes", [msalbp_codes(image) for image in regions.flat], "gray"),
        ("BSIF codes", [bsif_codes(image, filters) for image in regions.flat], "gray"),
    ]
    matched = []
    if reading.problem:
        verdict = f"Refused: {reading.problem.reason} ({reading.problem.detail})"
    elif reading.template and other and other.templates:
        probe = Probe(reading.template)
        best = max((template.codes for template in other.templates), key=probe.similarity)
        score, matched = probe.similarity(best), probe.matching_blocks(best)
        outcome = "Matches" if score >= other.threshold else "Does not match"
        verdict = f"{outcome} {other.name}: score {score:.1f}, threshold {other.threshold:.1f}"
        stages.append(("Blocks: blue matched, red not", list(regions.grey), "gray"))
    else:
        verdict = "Usable, but no enrolled hand is known to match; try --person or --against"

    figure, overview, panels = _lay_out(frame, [*region_corners(hand)], list(REGION_NAMES), stages)
    for finger in THUMB, *FINGERS:
        overview.plot(*hand.outline[[WRIST, *finger]].T, "o-", color="cyan", ms=3, lw=1)
    overview.set_title("Landmarks and regions")
    for axes, grid in zip(panels[:, -1], matched, strict=False):
        extent = axes.images[0].get_extent()
        axes.imshow(grid, cmap="bwr_r", vmin=0, vmax=1, alpha=0.4, extent=extent)
    figure.suptitle(verdict, parse_math=False)
    return Explanation(figure, verdict)


def explain_finger(path: Path) -> Explanation:
    frame, finger = find_one_finger(path)
    corners = dorsal_corners(finger)
    greys = [cut(frame, at, DORSAL_SHAPES[part]) for part, at in corners.items()]
    bsif = Bsif(load_filters(17, 12))
    stages = [("Region", greys, "gray"), ("BSIF codes", [bsif.codes(g) for g in greys], "gray")]
    figure, overview, _ = _lay_out(frame, list(corners.values()), list(corners), stages)
    overview.plot(*np.transpose([finger.tip, finger.minor, finger.major]), "o", color="cyan")
    overview.set_title("Tip, knuckles and regions")
    return Explanation(figure, "Found the finger and both knuckles")


def _lay_out(
    frame: Image, corners: list[Floats], names: list[str], stages: list[Stage]
) -> tuple[Figure, Axes, Any]:
    """The picture on the left, then a row for each region and a column for each stage."""
    figure = Figure((4.5 + 2.3 * len(stages), 5.8), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(4.5, 2.3 * len(stages)))[0]
    overview = left.subplots()
    overview.imshow(frame[..., ::-1])
    overview.set_axis_off()
    for first, along, down in corners:
        outline = [first, along, along + down - first, down]
        overview.add_patch(Polygon(outline, fill=False, color="yellow"))
    heights = [image.shape[0] / image.shape[1] for image in stages[0][1]]
    panels = right.subplots(len(names), len(stages), height_ratios=heights)
    for column, (title, images, colours) in zip(panels.T, stages, strict=True):
        column[0].set_title(title, fontsize=10)
        for axes, image in zip(column, images, strict=True):
            axes.imshow(image, cmap=colours)
            axes.set(xticks=[], yticks=[])
    for axes, name in zip(panels[:, 0], names, strict=True):
        axes.set_ylabel(name)
    return figure, overview, panels
