"""The first stage of matching: the papers' features and scorer choose a few likely hands.

A rank is no verdict, since some hand always comes first. The second stage confirms or refuses.
"""

import math
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kiosk.features.bsif import block_histograms, bsif_codes, load_filters
from kiosk.features.msalbp import block_variation, msalbp_codes
from kiosk.vision.regions import PARTS, REGION_NAMES, Regions

# Unless this is set before it loads, ONNX Runtime makes a device id and reports to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

Floats = NDArray[np.float32]

REGIONS = len(REGION_NAMES)
# `kiosk-admin experiments SET --only door` measures what the following numbers are worth.
# A pair has a value for each of PARTS. For BSIF, a region is cut into (down, across) blocks.
GRIDS = ((1, 6), (3, 2))
BSIF_SIZE, BSIF_BITS = 11, 8
BSIF_ROW_STEP = 2  # the rows between have much the same codes
MSALBP_BLOCK_SIDES = (5, 7)
MSALBP_BLOCKS = 64  # of the palm; a finger has fewer
MSALBP_WEIGHT = 0.3
# So many hands pass the filter of short vectors and reach the full scorer.
CANDIDATES = 48
HANDS_PER_FURTHER_CANDIDATE = 150
SUMMARY_LENGTH = 64
ROW_SCALE = 127


def _walsh_functions(bits: int, order: int) -> Floats:
    """A column for each parity of one to `order` bits, with a row for each code.

    What a histogram says of more bits at once is mostly noise, so these shorten it at no loss.
    """
    codes = np.arange(1 << bits)
    subsets = codes[(codes > 0) & (np.bitwise_count(codes) <= order)]
    signs = (-1.0) ** np.bitwise_count(codes[:, None] & subsets)
    return (signs / np.sqrt(len(codes))).astype(np.float32)


WALSH = _walsh_functions(BSIF_BITS, order=3)
BSIF_LENGTH = math.prod(GRIDS[0]) * WALSH.shape[1]
FEATURE_LENGTH = BSIF_LENGTH + MSALBP_BLOCKS


def rank_features(regions: Regions) -> Floats:
    """(REGIONS, FEATURE_LENGTH): BSIF, then MSALBP. A region with no evidence is all zeros."""
    features = np.zeros((REGIONS, FEATURE_LENGTH), np.float32)
    filters = load_filters(BSIF_SIZE, BSIF_BITS)
    for part, grid, side in zip(PARTS, GRIDS, MSALBP_BLOCK_SIDES, strict=True):
        images = np.array(regions.flat[part])
        codes = np.array([bsif_codes(image, filters, BSIF_ROW_STEP) for image in images])
        histograms = np.sqrt(block_histograms(codes, BSIF_BITS, grid))
        features[part, :BSIF_LENGTH] = (np.concatenate(histograms) @ WALSH).reshape(len(images), -1)
        variation = block_variation(msalbp_codes(images), side).reshape(len(images), -1)
        variation -= variation.mean(axis=1, keepdims=True)
        features[part, BSIF_LENGTH:][:, : variation.shape[1]] = MSALBP_WEIGHT * variation
    features[np.logical_not(regions.usable)] = 0
    return features


class RankGallery(NamedTuple):
    """What ranking needs of a gallery. Each field is a plain array that can be memory-mapped."""

    rows: NDArray[np.int8]
    """(pictures, regions, length): the unit vectors of `Ranker.project`, times ROW_SCALE."""
    members: NDArray[np.int64]
    """(hands, most pictures): the rows of each hand, then -1."""
    summaries: Floats
    """(hands, short length): the short vectors that filter a large gallery."""


def group_rows(labels: ArrayLike) -> NDArray[np.int64]:
    """The rows of each label, in the labels' sorted order, padded with -1."""
    _, groups, counts = np.unique(labels, return_inverse=True, return_counts=True)
    members = np.full((len(counts), counts.max(initial=1)), -1, np.int64)
    members[np.arange(members.shape[1]) < counts[:, None]] = np.argsort(groups, kind="stable")
    return members


def index_gallery(rows: Floats, hand_ids: ArrayLike) -> RankGallery:
    """Prepare projected rows for `Ranker.shortlist`. The rows keep their order."""
    members = group_rows(hand_ids)
    totals = np.zeros((len(members), *rows[..., :SUMMARY_LENGTH].shape[1:]), np.float32)
    for picture in members.T:
        totals[picture >= 0] += rows[picture[picture >= 0], :, :SUMMARY_LENGTH]
    totals /= np.maximum(np.linalg.norm(totals, axis=2, keepdims=True), 1e-9)
    # A mean over its regions, or a hand that lacks one would fall behind every whole stranger.
    totals /= np.maximum(totals.any(axis=2).sum(axis=1), 1)[:, None, None]
    packed = np.rint(rows * ROW_SCALE).astype(np.int8)
    return RankGallery(packed, members, totals.reshape(len(totals), np.prod(totals.shape[1:])))


class Ranker:
    """Runs a scorer's ONNX graph, which takes the gallery as an input."""

    def __init__(self, scorer: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(scorer, options, ["CPUExecutionProvider"])
        self._row_shape = self._session.get_inputs()[1].shape[1:]

    def project(self, features: NDArray[Any]) -> Floats:
        """Gallery rows, from (pictures, regions, length) features."""
        rows = np.empty((len(features), *self._row_shape), np.float32)
        nobody = np.zeros((1, *self._row_shape), np.float32), np.zeros((1, 1), np.int64)
        batch = 1024
        for start in range(0, len(features), batch):
            rows[start : start + batch] = self._run(
                "rows", features[start : start + batch], *nobody
            )
        return rows

    def score(self, features: NDArray[Any], rows: Floats, members: NDArray[np.int64]) -> Floats:
        """(probes, hands) scores; higher is more alike."""
        return self._run("scores", features, rows, members)

    def shortlist(
        self, features: NDArray[Any], gallery: RankGallery, count: int
    ) -> NDArray[np.int64]:
        """The rows of the `count` likeliest hands: best hand first, and its best picture first."""
        members = gallery.members
        if not len(members):
            return np.empty(0, np.int64)
        probe = self.project(features[None])[0]
        kept = max(CANDIDATES + len(members) // HANDS_PER_FURTHER_CANDIDATE, count)
        if len(members) > kept:
            likeness = gallery.summaries @ probe[:, :SUMMARY_LENGTH].ravel()
            members = members[np.argpartition(likeness, -kept)[-kept:]]
        held = members >= 0
        rows = gallery.rows[members[held]].astype(np.float32)
        rows /= ROW_SCALE
        places = np.where(held, held.cumsum().reshape(held.shape) - 1, -1)
        best = np.argsort(-self.score(features[None], rows, places)[0], kind="stable")[:count]
        likeness = (rows.reshape(len(rows), -1) @ probe.ravel())[places[best]]
        order = np.take_along_axis(members[best], np.argsort(-likeness, axis=1), axis=1)
        return order[order >= 0]

    def _run(
        self, output: str, features: NDArray[Any], rows: Floats, members: NDArray[np.int64]
    ) -> Floats:
        probes = np.asarray(features, np.float32)
        inputs = {"features": probes, "gallery": rows, "members": members}
        return self._session.run([output], inputs)[0]
