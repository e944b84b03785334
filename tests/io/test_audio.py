import shlex
import shutil
import tracemalloc
import wave

import numpy as np
import pytest
import soundfile

from sedkit.core.errors import InputError
from sedkit.io.audio import find_audio, inspect_audio, read_audio, stream_audio

RATE = 16000
PCM = np.random.default_rng(0).integers(-9000, 9000, (5 * RATE, 2), dtype=np.int16)
SAMPLES = PCM / 32768
LOSSLESS = ["WAV", "WAVEX", "FLAC", "AIFF", "AU", "NIST", "W64", "RF64"]


@pytest.fixture
def wav(tmp_path):
    """Written without soundfile."""
    path = tmp_path / "a bird's song.WAV"
    with wave.open(str(path), "wb") as stream:
        stream.setparams((2, 2, RATE, 0, "NONE", ""))
        stream.writeframes(PCM.tobytes())
    return path


def streamed(path):
    return np.concatenate(list(stream_audio(path)[1]))


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_samples_are_scaled_floats(wav):
    samples, rate = read_audio(wav)
    assert (rate, samples.dtype, stream_audio(wav)[0]) == (RATE, np.float32, RATE)
    np.testing.assert_array_equal(samples, SAMPLES)
    np.testing.assert_array_equal(streamed(wav), SAMPLES)
    info = inspect_audio(wav)
    assert (info.rate, info.channels, info.frames, info.duration, info.silent) == (RATE, 2, 80000, 5, False)


@pytest.mark.parametrize(("form", "subtype"), [*((f, "PCM_16") for f in LOSSLESS), ("WAV", "PCM_24")])
def test_lossless_copies_have_one_digest(wav, form, subtype):
    copy = wav.with_name("copy")
    soundfile.write(copy, PCM, RATE, subtype, format=form)
    assert inspect_audio(copy) == inspect_audio(wav)


def test_digest_sees_the_last_sample_and_the_rate(tmp_path):
    quiet = np.zeros(70000, np.int16)
    infos = []
    for samples, rate in [(quiet, 8000), (quiet, RATE), (np.append(quiet[1:], np.int16(1)), RATE)]:
        soundfile.write(tmp_path / "a.wav", samples, rate)
        infos.append(inspect_audio(tmp_path / "a.wav"))
    assert len({info.digest for info in infos}) == 3
    assert [info.silent for info in infos] == [True, True, False]


def test_float_files_keep_their_scale_and_must_be_finite(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0.25, -1.5], RATE, "FLOAT")
    assert read_audio(tmp_path / "a.wav")[0].tolist() == [[0.25], [-1.5]]
    soundfile.write(tmp_path / "a.wav", [0.25, np.nan], RATE, "FLOAT")
    with pytest.raises(InputError, match="NaN"):
        inspect_audio(tmp_path / "a.wav")


@pytest.mark.parametrize("form", ["WAV", "FLAC", "OGG", "MP3"])
def test_parts_and_blocks_agree_with_the_whole(tmp_path, form):
    path = tmp_path / "a"
    soundfile.write(path, PCM, RATE, format=form)
    whole = read_audio(path)[0]
    np.testing.assert_allclose(streamed(path), whole, atol=1e-6)
    np.testing.assert_allclose(read_audio(path, 1.25, 2.5)[0], whole[20000:40000], atol=1e-6)
    np.testing.assert_allclose(read_audio(path, 4.9, 5.3)[0], whole[78400:], atol=1e-6)


@pytest.mark.parametrize(("start", "end"), [(5, 6), (2, 1), (-1, 1), (1, 1)])
def test_a_part_outside_the_audio_is_refused(wav, start, end):
    with pytest.raises(InputError, match=r"no audio from .* it lasts 5 s"):
        read_audio(wav, start, end)


@pytest.mark.parametrize("read", [read_audio, inspect_audio, streamed])
@pytest.mark.parametrize("form", [*LOSSLESS, "OGG"])
def test_cut_off_files_are_refused(tmp_path, form, read):
    path = tmp_path / "cut off"
    soundfile.write(path, PCM, RATE, format=form)
    halve(path)
    with pytest.raises(InputError, match="cut off: it is") as error:
        read(path)
    assert shlex.split(str(error.value).rpartition(": ")[2]) == ["ffmpeg", "-i", str(path), "out.wav"]


def test_a_cut_off_mp3_gives_only_decoded_samples(tmp_path):
    path = tmp_path / "a.mp3"
    soundfile.write(path, PCM, RATE)
    whole = read_audio(path)[0]
    halve(path)
    part = streamed(path)
    assert len(part) == inspect_audio(path).frames < 0.55 * len(whole)
    np.testing.assert_allclose(part, whole[: len(part)], atol=1e-6)


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000])
def test_a_wav_saved_from_a_pipe_is_whole(wav, size):
    data = wav.read_bytes()
    wav.write_bytes(data[:40] + size.to_bytes(4, "little") + data[44:])
    np.testing.assert_array_equal(read_audio(wav)[0], SAMPLES)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "the file is empty"),
        (lambda data: data[:40] + bytes(4) + data[44:], "no samples"),
        (lambda data: b"\0\0\0\x20ftypM4A " + bytes(200), "ffmpeg -i"),
    ],
)
def test_unreadable_files_name_the_cause(wav, spoil, cause):
    wav.write_bytes(spoil(wav.read_bytes()))
    with pytest.raises(InputError, match=f"song.WAV: .*{cause}"):
        stream_audio(wav)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.wav: No such file"):
        read_audio(tmp_path / "gone.wav")


def test_commands_run_only_when_allowed_and_once_a_recording(wav):
    runs = wav.with_name("runs")
    command = f"echo >> {shlex.quote(str(runs))}; cat {shlex.quote(str(wav))} |"
    for read in (read_audio, inspect_audio, stream_audio):
        with pytest.raises(InputError, match=r"data\.allow_commands"):
            read(command)
    assert not runs.exists()
    for second in range(3):
        part = read_audio(command, second, second + 1, allow_commands=True)[0]
        np.testing.assert_array_equal(part, SAMPLES[second * RATE :][:RATE])
    assert runs.read_text() == "\n"
    assert inspect_audio(command, allow_commands=True) == inspect_audio(wav)
    with pytest.raises(InputError, match=r"data\.allow_commands"):
        read_audio(command, 0, 1)


def test_failing_commands_are_reported(wav):
    with pytest.raises(InputError, match="status 3: no disk"):
        read_audio(f"(cat {shlex.quote(str(wav))}; echo no disk >&2; exit 3) | cat |", allow_commands=True)
    with pytest.raises(InputError, match="output is not audio"):
        read_audio("echo hello |", allow_commands=True)


def test_inspecting_holds_one_block(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.tile(PCM, (50, 1)), RATE)
    tracemalloc.start()
    inspect_audio(tmp_path / "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6  # the samples take 32 MB


def test_finding_audio(tmp_path):
    folder = tmp_path / "corpus"
    for name in ["b.WAV", "site/b.WAV", "a.m4a", "._b.WAV", ".trash/c.wav", "notes.txt", "../far/d.flac"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / "link").symlink_to(tmp_path / "far")
    (folder / "site/loop").symlink_to(folder)
    found = [str(path.relative_to(folder)) for path in find_audio(folder)]
    assert found == ["a.m4a", "b.WAV", "link/d.flac", "site/b.WAV"]


def test_real_sphere_files(real_data, tmp_path):
    assert inspect_audio(real_data / "sphere/pcm.sph").frames == 46242
    assert inspect_audio(real_data / "sphere/stereo.sph").channels == 2
    with pytest.raises(InputError, match="sph2pipe -f wav"):
        read_audio(shutil.copy(real_data / "sphere/shorten.sph", tmp_path))


@pytest.mark.parametrize("reserved", [2, 150_000, 1 << 20])
def test_audio_longer_than_the_memory_reserved_for_it_is_read_whole(tmp_path, monkeypatch, reserved):
    monkeypatch.setattr("sedkit.io.audio.MOST_RESERVED", reserved)
    samples = np.random.default_rng(0).uniform(-1, 1, (300_001, 2)).astype(np.float32)
    soundfile.write(tmp_path / "long.wav", samples, 8000, "FLOAT")
    np.testing.assert_array_equal(read_audio(tmp_path / "long.wav")[0], samples)
