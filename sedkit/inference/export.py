"""Writing a model as ONNX, and checking that file against the model."""

import json
import logging
import warnings
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from sedkit.core.errors import InputError
from sedkit.features.frontend import Frontend
from sedkit.inference.graph import Graph
from sedkit.inference.model import Model
from sedkit.inference.windows import MARGIN, Matrix
from sedkit.io.files import replacing

OPSET = 18
TOLERANCE = 1e-3  # of a probability
LONGEST_TRIAL_SECONDS = 20


def export_onnx(model: Model, path: Path) -> float:
    """Gives the largest difference of onnxruntime's scores from the model's. A wrong file is not kept."""
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise InputError('export needs the ONNX libraries: in sedkit\'s folder, pip install ".[export]"')
    content = converted(model)
    difference = largest_difference(model, content)
    if not difference <= TOLERANCE:
        raise InputError(f"onnxruntime's scores would differ from its own by {difference:.2g}")
    with replacing(path) as partial:
        partial.write_bytes(content)
    return difference


def converted(model: Model) -> bytes:
    # Enough frames, and an odd number, that torch takes no size for a constant.
    example = torch.zeros(37 * model.grid.hop + model.description.features.window + 1)
    graph = Graph(model).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are about torch's insides
        try:
            program = torch.onnx.export(
                graph,
                (example,),
                output_names=["scores", "tags"],
                dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}],
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().splitlines()[0]
            raise InputError(f"torch cannot convert its network ({cause})") from error
    assert program is not None
    proto = program.model_proto
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "length"
    proto.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "frames"
    # Notes on the tracing hold this machine's paths, and sizes that may not hold for the shortest audio.
    for notes in (proto.graph.value_info, *(it.metadata_props for it in (proto.graph, *proto.graph.node))):
        del notes[:]
    for key, value in metadata(model).items():
        proto.metadata_props.add(key=key, value=json.dumps(value))
    return proto.SerializeToString()


def metadata(model: Model) -> dict[str, object]:
    about, stride = model.description, model.network.stride
    frames = -(-about.window // stride)
    return {
        "sample_rate": about.features.sample_rate,
        "channels": about.features.channels,
        "classes": about.vocabulary.classes,
        "columns": about.vocabulary.tokens if about.network.output == "tokens" else about.vocabulary.classes,
        "grid": asdict(model.grid),
        "window": {"frames": frames, "margin": int(frames * MARGIN)},
        "decoder": asdict(about.decoder),
    }


def largest_difference(model: Model, content: bytes) -> float:
    """Over audio from half a frame to longer than a window."""
    import onnxruntime

    session, about = onnxruntime.InferenceSession(content), model.description
    frontend, rate = Frontend(about.features), about.grid.rate
    window = min(about.window * about.grid.hop, LONGEST_TRIAL_SECONDS * rate)
    differences = []
    for length in (about.grid.hop // 2 + 1, window // 7 + 1, window, 3 * window // 2 + 11):
        samples = trial_audio(length, rate)
        features = torch.from_numpy(frontend(samples, rate))
        with torch.inference_mode():
            own = model.probabilities([model.network(features[None], torch.tensor([len(features)]))])
        for ours, theirs in zip(own, session.run(None, {"samples": samples}), strict=True):
            differences.append(np.abs(ours.numpy() - theirs).max() if ours.shape == theirs.shape else np.inf)
    return float(np.max(differences))


def trial_audio(length: int, rate: int) -> Matrix:
    """Noise and a wandering tone, whose levels jump four times a second."""
    rng, steps = np.random.default_rng(0), 4 * np.arange(length) // rate
    noise, tone, pitch = 0.3 * 10 ** rng.uniform(-2, 0, (3, steps[-1] + 1))[:, steps]
    return (noise * rng.normal(size=length) + tone * np.sin(np.cumsum(4 * pitch))).astype(np.float32)
