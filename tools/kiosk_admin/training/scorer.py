"""Whole scorers, from features to a score for each class: the papers' and the door's."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from threadpoolctl import threadpool_limits

from kiosk.matching.rank import FEATURE_LENGTH, REGIONS, group_rows
from kiosk_admin.training.classifiers import CohortPnn, NearestNeighbour, Pnn
from kiosk_admin.training.graph import Graph
from kiosk_admin.training.projections import (
    Array,
    Centre,
    JoinRegions,
    PcaLda,
    Step,
    UnitLength,
    Whiten,
)
from kiosk_admin.training.sample import training_hands

# skl2onnx 1.21 imports a module of scikit-learn that only warns that it is no longer needed.
with warnings.catch_warnings(action="ignore", category=UserWarning):
    from skl2onnx import convert_sklearn, update_registered_converter
    from skl2onnx.common.data_types import FloatTensorType, Int64TensorType

OPSET = 18


class Scorer(ClassifierMixin, BaseEstimator):
    """Projection steps, then a classifier, over (pictures, regions, length) features."""

    def __init__(self, steps: Sequence[Step], classifier: Pnn | NearestNeighbour) -> None:
        self.steps = steps
        self.classifier = classifier

    def fit(self, features: Array, labels: ArrayLike) -> Self:
        rows, labels = np.asarray(features, np.float32), np.asarray(labels)
        self.feature_shape_ = rows.shape[1:]
        self.steps_ = [clone(step) for step in self.steps]
        for step in self.steps_:
            rows = step.fit(rows, labels).transform(rows)
        self.classifier_ = clone(self.classifier).fit(rows)
        self.classes_, self.gallery_, self.members_ = np.unique(labels), rows, group_rows(labels)
        return self

    def transform(self, features: Array) -> Array:
        for step in self.steps_:
            features = step.transform(features)
        return features

    def decision_function(self, features: Array) -> Array:
        """(probes, classes) scores against the pictures that it was fitted on."""
        batch = 64
        parts = (self.transform(features[at : at + batch]) for at in range(0, len(features), batch))
        return np.vstack([self.classifier_.compare(p, self.gallery_, self.members_) for p in parts])

    def predict(self, features: Array) -> Array:
        return self.classes_[self.decision_function(features).argmax(axis=1)]

    def to_onnx(self) -> bytes:
        """One graph, from `features`, `gallery` and `members` to `rows` and `scores`."""
        inputs = [
            ("features", FloatTensorType([None, *self.feature_shape_])),
            ("gallery", FloatTensorType([None, *self.gallery_.shape[1:]])),
            ("members", Int64TensorType([None, None])),
        ]
        return convert_sklearn(self, "scorer", inputs, target_opset=OPSET).SerializeToString()


def msalbp_flfpnn(sigma: float = 0.1) -> Scorer:
    """Feature-level fusion with a PNN: Al-Nima et al. 2017, section 5.1."""
    return Scorer([Centre(), JoinRegions(), UnitLength()], Pnn(sigma))


def msalbp_fcfnn(rule: str = "sum", sigma: float = 0.1) -> Scorer:
    """The finger contribution fusion neural network: Al-Nima et al. 2017, section 5.2."""
    return Scorer([Centre(), UnitLength()], Pnn(sigma, rule))


def bsif_lda(components: int = 400, shrinkage: float = 0.3) -> Scorer:
    """Feature fusion, PCA+LDA and cosine Mahalanobis: Attia et al. 2021, sections 2.3 and 2.4."""
    steps = [Centre(), JoinRegions(), PcaLda(components, shrinkage), Whiten(), UnitLength()]
    return Scorer(steps, NearestNeighbour())


def door_scorer() -> Scorer:
    """Attia's PCA+LDA for each region, feeding Al-Nima's FCFNN."""
    steps = [Centre(doubt=10), PcaLda(128, shrinkage=0.8, open_set=True), UnitLength()]
    return Scorer(steps, CohortPnn(sigma=0.2, rule="product"))


def train_scorer(features: ArrayLike, hand_ids: ArrayLike) -> bytes:
    """The door's scorer as ONNX, from the `rank_features` of any number of pictures, even none."""
    hand_ids = np.asarray(hand_ids)
    features = np.reshape(features, (len(hand_ids), REGIONS, FEATURE_LENGTH))
    chosen = np.isin(hand_ids, training_hands(hand_ids))
    # NumPy and SciPy each bring a pool of threads, and on small matrices the two only fight.
    with threadpool_limits(1):
        return door_scorer().fit(features[chosen], hand_ids[chosen]).to_onnx()


def _declare(scope: Any, scorer: Scorer, inputs: list[Any], custom_parsers: Any = None) -> Any:
    operator = scope.declare_local_operator("HandScorer", scorer)
    operator.inputs.extend(inputs)
    for name, shape in ("rows", [None, *scorer.gallery_.shape[1:]]), ("scores", [None, None]):
        operator.outputs.append(scope.declare_local_variable(name, FloatTensorType(shape)))
    return operator.outputs


def _convert(scope: Any, operator: Any, container: Any) -> None:
    op, scorer = Graph(scope, container), operator.raw_operator
    rows, gallery, members = operator.input_full_names
    for step in scorer.steps_:
        rows = step.to_onnx(op, rows)
    scores = scorer.classifier_.to_onnx(op, rows, gallery, members)
    for value, name in zip((rows, scores), operator.output_full_names, strict=True):
        op("Identity", value, output=name)


update_registered_converter(Scorer, "HandScorer", lambda _: None, _convert, parser=_declare)
