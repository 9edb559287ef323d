"""Steps that turn features into gallery rows.

Each takes and gives (pictures, regions, length) arrays, in which a missing region is all zeros
and stays so. `to_onnx` adds the arithmetic of `transform` to a graph.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.covariance import empirical_covariance, shrunk_covariance
from sklearn.decomposition import PCA

from kiosk_admin.training.graph import Graph

Array = NDArray[Any]
TINY = 1e-12


class Step(TransformerMixin, BaseEstimator):
    def fit(self, features: Array, labels: Array) -> Self:
        return self


class JoinRegions(Step):
    """Feature-level fusion: Al-Nima et al. 2017, figure 7, and Attia et al. 2021, figure 5."""

    def transform(self, features: Array) -> Array:
        return features.reshape(len(features), 1, -1)

    def to_onnx(self, op: Graph, features: str) -> str:
        return op("Reshape", features, [0, 1, -1])


class UnitLength(Step):
    """Scale each region to length 1, so that one σ suits features of any size."""

    def transform(self, features: Array) -> Array:
        return features / np.maximum(np.linalg.norm(features, axis=2, keepdims=True), TINY)

    def to_onnx(self, op: Graph, features: str) -> str:
        # ONNX Runtime's ReduceSum is several times as fast as its ReduceL2.
        length = op("Sqrt", op("ReduceSum", op("Mul", features, features), [2]))
        return op("Div", features, op("Max", length, TINY))


class Centre(Step):
    """Subtract each region's mean over the enrolled pictures: what all hands share.

    `doubt` counts that many pictures of zeros too, so that a tiny site does not subtract itself.
    """

    def __init__(self, doubt: float = 0.0) -> None:
        self.doubt = doubt

    def fit(self, features: Array, labels: Array) -> Self:
        pictures = features.any(axis=2).sum(axis=0)[:, None] + self.doubt
        self.mean_ = (features.sum(axis=0) / np.maximum(pictures, 1)).astype(np.float32)
        return self

    def transform(self, features: Array) -> Array:
        return subtract_mean(features, self.mean_)

    def to_onnx(self, op: Graph, features: str) -> str:
        return onnx_subtract_mean(op, features, self.mean_)


def subtract_mean(features: Array, mean: Array) -> Array:
    centred = features - mean
    centred[~features.any(axis=2)] = 0
    return centred


def onnx_subtract_mean(op: Graph, features: str, mean: Array | str) -> str:
    present = op("Sign", op("ReduceSum", op("Abs", features), [2]))
    return op("Mul", op("Sub", features, mean), present)


class LinearStep(Step):
    """Multiplies each region by a matrix of its own, which `fit_region` finds."""

    def fit_region(self, features: Array, labels: Array) -> Array:
        raise NotImplementedError

    def fit(self, features: Array, labels: Array) -> Self:
        matrices = []
        for region in features.swapaxes(0, 1):
            present = region.any(axis=1)
            matrices.append(self.fit_region(region[present], labels[present]))
        widest = max(matrix.shape[1] for matrix in matrices)
        padded = [np.pad(matrix, [(0, 0), (0, widest - matrix.shape[1])]) for matrix in matrices]
        self.matrices_ = np.array(padded, np.float32)
        return self

    def transform(self, features: Array) -> Array:
        return (features.swapaxes(0, 1) @ self.matrices_).swapaxes(0, 1)

    def to_onnx(self, op: Graph, features: str) -> str:
        by_region = op("Transpose", features, perm=[1, 0, 2])
        return op("Transpose", op("MatMul", by_region, self.matrices_), perm=[1, 0, 2])


class PcaLda(LinearStep):
    """PCA, then LDA on its weights (Attia et al. 2021, section 2.3), of centred features.

    PCA keeps `components` axes. LDA's scatter within classes is shrunk toward a sphere, and is
    left out where fewer than two classes have two pictures.

    The paper's LDA keeps one axis fewer than there are classes. With `open_set`, random axes make
    up for those that a small gallery cannot give, and all are kept, to tell later hands apart.
    """

    def __init__(self, components: int, shrinkage: float, open_set: bool = False) -> None:
        self.components = components
        self.shrinkage = shrinkage
        self.open_set = open_set

    def fit_region(self, features: Array, labels: Array) -> Array:
        axes = self._principal_axes(features)
        classes, counts = np.unique(labels, return_counts=True)
        repeated = np.isin(labels, classes[counts > 1])
        weights = (features[repeated] @ axes).astype(np.float64)
        if (counts > 1).sum() < 2 or not _varies_within(weights, labels[repeated]):
            return axes
        scalings = discriminant_axes(weights, labels[repeated], self.shrinkage)
        return axes @ (scalings if self.open_set else scalings[:, : len(classes) - 1])

    def _principal_axes(self, features: Array) -> Array:
        pictures, length = features.shape
        wanted = min(self.components, length)
        found = min(wanted, pictures - 1) if (features != features[:1]).any() else 0
        axes = np.empty((length, 0), np.float32)
        if found:
            axes = PCA(found, random_state=0).fit(features).components_.T
        if found < wanted and (self.open_set or not found):
            spare = np.random.default_rng(0).standard_normal((length, wanted - found), np.float32)
            axes = np.linalg.qr(np.hstack([axes, spare])).Q
        return axes


def discriminant_axes(features: Array, labels: Array, shrinkage: float) -> Array:
    """The `scalings_` of scikit-learn's LDA, which takes seconds to loop over 2,000 classes."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), features.shape[1]))
    np.add.at(means, classes, features / counts[classes, None])
    total, within = (
        shrunk_covariance(empirical_covariance(rows), shrinkage)
        for rows in (features, features - means[classes])
    )
    return eigh(total - within, within)[1][:, ::-1]


def _varies_within(features: Array, labels: Array) -> bool:
    """False where each class is copies of one picture, which leaves LDA nothing to divide by."""
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    return not np.allclose(features, features[first[classes]], atol=1e-6)


class Whiten(LinearStep):
    """Multiply by C^(-1/2), after which distances are those of Attia et al. 2021, section 2.4."""

    def fit_region(self, features: Array, labels: Array) -> Array:
        covariance = features.T.astype(np.float64) @ features / max(len(features), 1)
        variances, axes = np.linalg.eigh(shrunk_covariance(covariance, 1e-6))
        return axes / np.sqrt(np.maximum(variances, TINY))
