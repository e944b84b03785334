import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

from sedkit.cli import ENVIRONMENT, main

os.environ.update({name: value for name, value in ENVIRONMENT.items() if "TELEMETRY" in name})
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings, labels and scorer outputs that docs/development.md describes."""
    folder = os.environ.get("SEDKIT_TEST_DATA")
    if not folder:
        pytest.skip("SEDKIT_TEST_DATA does not point to the real test data")
    return Path(folder).resolve()


@pytest.fixture
def sedkit(capsys):
    """Run the command in this process; gives its exit status, standard output and standard error."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    yield run
    logging.getLogger("sedkit").handlers.clear()  # they write to this test's stream


@pytest.fixture
def new_model():
    """An untrained model of the classes A, B and C, with the given network settings."""
    import torch

    from sedkit.core.settings.decoding import DecodingSettings
    from sedkit.core.settings.features import FeatureSettings
    from sedkit.core.settings.network import NetworkSettings
    from sedkit.core.vocabulary import Vocabulary
    from sedkit.decoding.decoder import Decoder
    from sedkit.features.frontend import Frontend
    from sedkit.inference.model import Description, Model

    def build(features=None, window=100, **network):
        features, network = features or FeatureSettings(bands=16), NetworkSettings(**network)
        vocabulary, frontend = Vocabulary(("A", "B", "C")), Frontend(features)
        decoder = Decoder.untuned(DecodingSettings(), vocabulary, network.output)
        description = Description(features, frontend.grid, frontend.dim, window, network, vocabulary, decoder)
        torch.manual_seed(0)
        return Model(description, description.build().eval())

    return build
