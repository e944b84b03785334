import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.labels import Labels
from sedkit.core.settings.training import AugmentationSettings
from sedkit.training.augmentation import Sample, added, augmented, shifted

NONE = {"shift": False, "stretch": 0, "warp": 0, "filter_db": 0, "gain_db": 0, "addition": 0}


def changed(spectra, seed=0, **settings):
    samples = [Sample(spectrum, Labels.from_tags("AB"[n % 2])) for n, spectrum in enumerate(spectra)]
    rng = np.random.default_rng(seed)
    return [
        it.features for it in augmented(samples, AugmentationSettings(**NONE | settings), 0.02, {"tags"}, rng)
    ]


def burst(level, frames, band=slice(None)):
    spectrum = torch.full([100, 16], float(level))
    spectrum[frames, band] += 4
    return spectrum


@given(st.integers(-20, 20))
def test_neither_of_two_added_clips_buries_the_other_however_loud_it_was_recorded(level):
    mixed, _ = changed([burst(0, slice(10, 20)), burst(level, slice(50, 60))], addition=1)
    assert mixed[[0, 15, 55], 0].exp().tolist() == pytest.approx([2, 1 + np.exp(4), 1 + np.exp(4)], rel=1e-4)


def test_sliding_moves_a_tone_by_up_to_so_many_bands():
    results = changed([burst(0, slice(10, 20), 8)] * 100, slide_bands=3)
    assert {int(spectrum[15].argmax()) for spectrum in results} == set(range(5, 12))


@pytest.mark.parametrize("seed", range(4))
def test_without_interpolation_noise_keeps_its_grain(seed):
    noise = torch.randn(4, 300, 32, generator=torch.Generator().manual_seed(seed))
    kept, blended = (
        torch.cat(changed(noise, seed, stretch=0.2, warp=0.15, interpolate=blend)).std()
        for blend in (False, True)
    )
    assert blended < 0.9 and kept == pytest.approx(1, abs=0.02)


def test_added_clips_add_their_powers_and_unlabelled_ones_stay_out():
    tagged = Sample(torch.zeros(3, 2), Labels.from_tags("A"))
    both = added(tagged, Sample(torch.zeros(2, 2), Labels.from_tags("B")), 0.0, {"tags"})
    assert both.features.exp()[:, 0].tolist() == pytest.approx([2, 2, 1])
    assert both.labels.tags == {"A", "B"}
    assert added(tagged, Sample(torch.zeros(3, 2), Labels()), 0.0, {"tags"}) is tagged


def test_clips_are_not_added_at_the_cost_of_labels_that_a_loss_reads():
    ordered = Sample(torch.zeros(3, 2), Labels.from_sequence(["A:on", "A:off"]))
    assert added(ordered, ordered, 0.0, {"sequence", "tags"}) is ordered
    assert added(ordered, ordered, 0.0, {"tags"}).labels == Labels.from_tags("A")


def test_counts_are_not_shifted_as_that_could_split_an_event():
    sample = Sample(torch.randn(9, 2), Labels.from_counts({"A": 1}))
    assert shifted(sample, 4, 0.02) is sample
