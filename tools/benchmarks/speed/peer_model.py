"""Wrap the two networks that a door runs as a model for MediaPipe's `HandLandmarker`."""

import io
import zipfile
from pathlib import Path
from typing import Any

import flatbuffers
from mediapipe.tasks.metadata import metadata_schema_py_generated as metadata
from mediapipe.tasks.metadata import schema_py_generated as tflite

from benchmarks.speed.cache import ROOT

WEIGHTS = ROOT / "kiosk" / "vision" / "weights"
NETWORKS = {
    "hand_detector.tflite": WEIGHTS / "palm_detection_full.tflite",
    "hand_landmarks_detector.tflite": WEIGHTS / "hand_landmark_lite.tflite",
}


def _packed(table: Any, identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(table.Pack(builder), identifier)
    return bytes(builder.Output())


def _with_metadata(network: Path) -> bytes:
    """MediaPipe refuses a network that does not say how its pixels are scaled."""
    model = tflite.ModelT.InitFromPackedBuf(network.read_bytes())
    scale = metadata.ProcessUnitT(
        metadata.ProcessUnitOptions.NormalizationOptions, metadata.NormalizationOptionsT([0], [255])
    )
    graph = metadata.SubGraphMetadataT(
        inputTensorMetadata=[metadata.TensorMetadataT(processUnits=[scale])],
        outputTensorMetadata=[metadata.TensorMetadataT() for _ in model.subgraphs[0].outputs],
    )
    described = _packed(metadata.ModelMetadataT(subgraphMetadata=[graph]), b"M001")
    model.metadata = [tflite.MetadataT("TFLITE_METADATA", len(model.buffers))]
    model.buffers.append(tflite.BufferT(list(described)))
    return _packed(model, b"TFL3")


def landmarker_model() -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, network in NETWORKS.items():
            archive.writestr(name, _with_metadata(network))
    return content.getvalue()
