"""The lattice losses against enumeration, torch in double precision, gradcheck and published values."""

import itertools
import math
import subprocess
import sys

import mpmath
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from sedkit.core.alignable import counts_fit, ctc_fits, ctl_fits
from sedkit.losses import count_ctc_loss, ctc_loss, ctl_loss
from sedkit.losses.ctc import torch_count_ctc, torch_ctc

seeds = st.integers(0, 2**31)
scales = st.sampled_from([1.0, 10.0, 100.0])


def noise(seed, *shape, scale=1.0):
    return scale * (2 * torch.rand(shape, generator=torch.manual_seed(seed), dtype=torch.float64) - 1)


def with_gradient(loss, logits):
    """The losses, and the gradient of their sum with unequal weights."""
    logits = logits.detach().requires_grad_()
    losses = loss(logits)
    weights = torch.linspace(1, 2, losses.numel(), dtype=losses.dtype).view(losses.shape).to(losses.device)
    return losses.detach(), torch.autograd.grad(losses, logits, weights)[0]


def assert_agree(ours, oracle, logits, tolerance=1e-9):
    expected = with_gradient(oracle, logits.double())
    torch.testing.assert_close(
        with_gradient(ours, logits), expected, rtol=tolerance, atol=tolerance, check_dtype=False
    )


def total_of(paths, logits):
    """−log of the paths' sum; with no path, infinity with a zero gradient."""
    return -torch.stack(paths).logsumexp(0) if paths else 0 * logits.sum() + math.inf


def enumerated_ctc(logits, tokens, windows=None):
    log_probs, paths = logits.log_softmax(1), []
    for path in itertools.product(range(logits.shape[1]), repeat=len(logits)):
        groups = itertools.groupby(range(len(path)), path.__getitem__)
        runs = [(token, list(frames)) for token, frames in groups if token]
        if [token for token, _ in runs] == tokens and (
            windows is None
            or all(a <= f[0] and f[-1] <= b for (_, f), (a, b) in zip(runs, windows, strict=True))
        ):
            paths.append(log_probs[range(len(path)), list(path)].sum())
    return total_of(paths, logits)


def enumerated_ctl(logits, tokens, max_concurrent):
    """The definition itself, with enough digits that 1 − z needs no care."""
    with mpmath.workdps(120):
        epsilon = mpmath.mpf("1e-7")
        outside = [[epsilon] * logits.shape[1]]
        y = outside + [[1 / (1 + mpmath.exp(-x)) for x in row] for row in logits.tolist()] + outside
        z = [
            [max(sign * (b - a), epsilon) for a, b in zip(before, after, strict=True) for sign in (1, -1)]
            for before, after in itertools.pairwise(y)
        ]
        total = sum(
            mpmath.fprod(
                z[edge][token] / (1 - z[edge][token]) for edge, token in zip(edges, tokens, strict=True)
            )
            for edges in itertools.combinations_with_replacement(range(len(z)), len(tokens))
            if all(edges.count(edge) <= max_concurrent for edge in edges)
        )
        return float(-mpmath.log(total * mpmath.fprod(1 - p for row in z for p in row)))


def reference_ctc(logits, targets, frames, lengths):
    log_probs = logits.log_softmax(2).transpose(0, 1)
    return functional.ctc_loss(
        log_probs, targets, torch.as_tensor(frames), torch.as_tensor(lengths), 0, "none"
    )


def reference_counts(logits, counts, frames):
    ones = torch.ones(len(logits), int(counts.max()) + 1, dtype=torch.long)
    pairs = torch.stack([torch.zeros_like(logits), logits], 3)
    return torch.stack([reference_ctc(pairs[:, :, c], ones, frames, n) for c, n in enumerate(counts.T)], 1)


@given(seeds, scales, st.integers(0, 5), st.lists(st.integers(1, 2), max_size=4), st.data())
def test_ctc_equals_enumeration(seed, scale, frames, tokens, data):
    window = st.tuples(st.integers(-2, 3), st.integers(1, 6))
    windows = data.draw(st.none() | st.lists(window, min_size=len(tokens), max_size=len(tokens)))
    hints = None if windows is None else np.reshape(windows, (1, -1, 2))
    logits = noise(seed, frames, 3, scale=scale)

    def ours(x):
        return ctc_loss(x[None], [tokens], [frames], [len(tokens)], hints)[0]

    assert_agree(ours, lambda x: enumerated_ctc(x, tokens, windows), logits)
    assert ours(logits).isfinite() == ctc_fits(tokens, frames, windows)


@given(seeds, scales, st.integers(0, 6), st.lists(st.integers(0, 4), min_size=1, max_size=3))
def test_count_ctc_equals_enumeration(seed, scale, frames, counts):
    def oracle(x):
        pairs = torch.stack([torch.zeros_like(x), x], 2)
        return torch.stack([enumerated_ctc(pairs[:, c], [1] * count) for c, count in enumerate(counts)])

    logits = noise(seed, frames, len(counts), scale=scale)
    assert_agree(lambda x: count_ctc_loss(x[None], [counts], [frames])[0], oracle, logits)
    assert count_ctc_loss(logits[None], [counts], [frames]).isfinite().all() == counts_fit(counts, frames)


@given(seeds, scales, st.integers(0, 5), st.lists(st.integers(0, 3), max_size=6), st.integers(1, 3))
def test_ctl_equals_enumeration(seed, scale, frames, tokens, max_concurrent):
    logits = noise(seed, frames, 2, scale=scale)
    loss, gradient = with_gradient(
        lambda x: ctl_loss(x[None], [tokens], [frames], [len(tokens)], max_concurrent), logits
    )
    assert loss.item() == pytest.approx(enumerated_ctl(logits, tokens, max_concurrent), rel=1e-8, abs=1e-8)
    assert loss.isfinite() == ctl_fits(tokens, frames, max_concurrent)
    assert gradient.isfinite().all() if loss.isfinite() else not gradient.any()


@pytest.mark.parametrize(
    ("tokens", "probability"),
    [([], 1.4580e-4), ([2, 3], 0.0118098), ([4, 5], 0.0053946), ([2, 4, 5, 3], 0.436962)],
)
def test_ctl_check_values(tokens, probability):
    activity = torch.tensor([[0.1, 0.9, 0.9]] * 3 + [[0.1, 0.9, 0.1]])
    loss = ctl_loss(activity.logit()[None], [tokens], [4], [len(tokens)], 2)
    assert math.exp(-loss) == pytest.approx(probability, rel=2e-5)


FRAMES, LENGTHS = [9, 6, 4], [4, 2, 0]
TARGETS = torch.tensor([[1, 2, 2, 3], [3, 1, -1, -1], [99, 99, 99, 99]])
WINDOWS = torch.tensor([[0, 2], [1, 4], [3, 7], [6, 20]]).expand(3, -1, -1)
COUNTS = torch.tensor([[0, 1, 5, 2], [3, 0, 0, 1], [0, 0, 0, 0]])
LOSSES = {
    "ctc": lambda x, n=slice(None): ctc_loss(x, TARGETS[n], FRAMES[n], LENGTHS[n]),
    "hinted": lambda x, n=slice(None): ctc_loss(x, TARGETS[n], FRAMES[n], LENGTHS[n], WINDOWS[n]),
    "counts": lambda x, n=slice(None): count_ctc_loss(x, COUNTS[n], FRAMES[n]),
    "ctl": lambda x, n=slice(None): ctl_loss(x, TARGETS[n], FRAMES[n], LENGTHS[n], 2),
}
every_loss = pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)


@every_loss
def test_gradcheck(loss):
    assert torch.autograd.gradcheck(loss, noise(0, 3, 9, 4, scale=3).requires_grad_())


@every_loss
def test_padding_changes_nothing(loss):
    logits = noise(1, 3, 11, 4)
    for row, frames in zip(logits, FRAMES, strict=True):
        row[frames:] = math.nan
    losses, gradient = with_gradient(loss, logits)
    for index, frames in enumerate(FRAMES):
        alone = slice(index, index + 1)
        torch.testing.assert_close(losses[alone], loss(logits[alone, :frames], alone))
        assert gradient[index].isfinite().all() and not gradient[index, frames:].any()


@every_loss
def test_threads_change_nothing(loss, monkeypatch):
    monkeypatch.setattr("sedkit.losses.lattice.FEWEST_SHARED", 0)
    before, results = torch.get_num_threads(), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        results.append(with_gradient(loss, noise(2, 3, 9, 4)))
    torch.set_num_threads(before)
    torch.testing.assert_close(*results, rtol=0, atol=0)


@every_loss
def test_nan_logit_shows_in_its_own_loss_only(loss):
    logits = noise(3, 3, 9, 4)
    logits[1, 2, 1] = math.nan
    assert loss(logits).view(3, -1).isnan().any(1).tolist() == [False, True, False]


@every_loss
def test_half_precision_is_computed_in_single(loss):
    logits = noise(4, 3, 4, 9).bfloat16().transpose(1, 2)
    with torch.autocast("cpu"):
        torch.testing.assert_close(loss(logits), loss(logits.float().contiguous()))


@every_loss
def test_empty_batch(loss):
    assert len(loss(torch.zeros(0, 9, 4), slice(0))) == 0


@every_loss
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_equals_cpu(loss):
    assert_agree(lambda x: loss(x.cuda()).cpu(), loss, noise(5, 3, 9, 4))


def test_torch_kernel_for_gpus_equals_ours_even_where_targets_cannot_fit():
    frames, logits = np.array([4, 6, 4]), noise(6, 3, 9, 4)
    assert_agree(
        lambda x: torch_ctc(x.log_softmax(2), TARGETS.numpy(), frames, np.array(LENGTHS)),
        lambda x: ctc_loss(x, TARGETS, frames, LENGTHS),
        logits,
    )
    assert_agree(
        lambda x: torch_count_ctc(torch.stack([0 * x, x], 2), frames, COUNTS.numpy()),
        lambda x: count_ctc_loss(x, COUNTS, frames),
        logits,
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float64, 1e-6)])
@pytest.mark.parametrize("scale", [1, 100])
def test_long_clips_and_extreme_logits_equal_torch(dtype, tolerance, scale):
    logits, frames, lengths = noise(7, 2, 6000, 6, scale=scale).to(dtype), [6000, 4321], [150, 7]
    targets, counts = torch.randint(1, 6, (2, 150)), torch.randint(0, 30, (2, 6))
    for ours, oracle, labels in [
        (ctc_loss, reference_ctc, (targets, frames, lengths)),
        (count_ctc_loss, reference_counts, (counts, frames)),
    ]:
        assert_agree(
            lambda x, f=ours, a=labels: f(x, *a), lambda x, f=oracle, a=labels: f(x, *a), logits, tolerance
        )


def test_the_only_path_survives_however_unlikely():
    """Blank is e^200 times likelier at every frame, so rescaling by frame would lose the target."""
    logits = torch.tensor([100.0, -100.0, -100.0]).repeat(1, 600, 1)
    assert ctc_loss(logits, [[1, 2] * 300], [600], [600]).item() == 600 * 200
    logits[0, 5, 2] = -math.inf
    assert ctc_loss(logits, [[1, 2] * 300], [600], [600]).item() == math.inf


def test_ctl_on_a_long_clip_with_saturated_activity():
    logits = torch.tensor([-100.0, 100.0, -100.0]).repeat_interleave(20).repeat(100).view(1, 6000, 1)
    right, gradient = with_gradient(lambda x: ctl_loss(x, [[0, 1] * 100], [6000], [200], 1), logits)
    assert right.item() == pytest.approx((2 * 6001 - 200) * 1e-7, rel=1e-4) and gradient.isfinite().all()
    # Each of 200 certain boundaries stays silent with probability 2e^-100.
    denied = ctl_loss(logits, [[]], [6000], [0], 1)
    assert denied.item() == pytest.approx(200 * (100 - math.log(2)), rel=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ctc_loss(x[0], [[1]], [5], [1]), "logits must have the shape"),
        (lambda x: ctc_loss(x, [[0]], [5], [1]), "targets must lie between 1 and 2, but one is 0"),
        (lambda x: ctc_loss(x, [[3]], [5], [1]), "targets must lie between"),
        (lambda x: ctc_loss(x, [1], [5], [1]), r"targets must have the shape \(1, any\)"),
        (lambda x: ctc_loss(x, [[1]], [6], [1]), "frame_counts must lie between 0 and 5"),
        (lambda x: ctc_loss(x, [[1]], [5], [2]), "target_counts must lie between 0 and 1"),
        (lambda x: ctc_loss(x, [[1]], [5], [1], [[0, 1]]), "windows must have the shape"),
        (lambda x: count_ctc_loss(x, [[1, -1, 0]], [5]), "counts must lie between"),
        (lambda x: count_ctc_loss(x, [[1, 0.5, 0]], [5]), "counts must hold whole numbers"),
        (lambda x: ctl_loss(x, [[6]], [5], [1], 1), "targets must lie between 0 and 5"),
        (lambda x: ctl_loss(x, [[1]], [5], [1], 0), "max_concurrent"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(torch.zeros(1, 5, 3))


def test_importing_the_losses_leaves_numba_alone():
    code = "import sys, sedkit.losses; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
