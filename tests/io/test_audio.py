"""Files as people really save them."""

import socket

import numpy as np
import pytest
import soundfile

import adaptive_frontend as af
from adaptive_frontend.io import audio

SAME_AS_REFERENCE = ["SPHERE.WAV", "rf64.wav", "extensible24.wav", "voix é 声.wav", "sizeFFFFFFFF.wav", "sox_piped.wav"]
SAME_AS_REFERENCE += ["unclosed_soundfile.wav", *(f"size0_riff{size}.wav" for size in (0, 8, 36, "ok"))]
REFUSED = {
    "float_one_nan.wav": r"NaN at 0\.5000 s",
    "truncated_half.wav": "ends early",
    "truncated.flac": "ends early",
    "early-eof.wav": "ends early",
    "header_only.wav": "no audio",
    "zero_bytes.wav": "no audio",
    "no-data.wav": "no audio",
    "incomplete-chunk.wav": "no audio",
    "20bit-extra.wav": "1234 Hz",
    "4byte-48kHz-stereo.wav": "4 bytes",
    "float-be.wav": "big-endian",
    "be-1ch-4bytes.wav": "big-endian",
    "be-3ch-5S-24bit.wav": "big-endian",
    **{f"{bits}bit.wav": "sample size" for bits in (36, 45, 53)},
}


def refusal(path):
    return next((cause for ending, cause in REFUSED.items() if path.name.endswith(ending)), None)


@pytest.fixture
def made(shared):
    return shared / "file-forms/made"


@pytest.mark.parametrize("name", SAME_AS_REFERENCE)
def test_other_forms_of_the_same_samples(made, name):
    np.testing.assert_allclose(af.read_audio(made / name)[0], soundfile.read(made / "ref16.wav")[0], atol=2**-15)


@pytest.mark.parametrize("name", ["tone.mp3", "mp3_named.wav", "memo.m4a", "browser.webm", "ulaw8k.wav", "ulaw8k.sph"])
def test_lossy_forms_keep_both_tones(made, name):
    levels = np.median(af.analyze_file(made / name, bands=2, low=440, high=2500).spl_db, axis=0)
    np.testing.assert_allclose(levels, 94 + 10 * np.log10(np.array([0.25, 0.1]) ** 2 / 2), atol=1)


def test_stereo_offset_and_overrange_forms(made):
    plain = af.analyze_file(made / "ref16.wav")
    inverted, half_silent = (
        af.analyze_file(made / "stereo_inverted.wav"),
        af.analyze_file(made / "stereo_left_silent.wav"),
    )
    for level_db in *inverted.frame_level_db.T, half_silent.frame_level_db[:, 1]:
        np.testing.assert_allclose(level_db, plain.frame_level_db, atol=0.01)
    assert not half_silent.power[:, 0].any()
    np.testing.assert_array_equal(
        af.analyze_file(made / "stereo_left_silent.wav", channel=1).power, half_silent.power[:, 1]
    )
    assert af.analyze_file(made / "stereo_inverted.wav", channel="mix").spl_db.max() < 10
    for name in "dc_offset.wav", "float_over1.wav", "float_int16_scale.wav":
        np.testing.assert_array_equal(af.analyze_file(made / name).beta, plain.beta)
        np.testing.assert_array_equal(af.read_audio(made / name)[0], soundfile.read(made / name)[0])


@pytest.mark.parametrize(
    ("name", "length"), [("size_stale_quarter.wav", 4000), ("truncated.mp3", 5807), ("truncated_SPHERE.WAV", 7744)]
)
def test_some_short_files_give_what_the_decoder_gives(made, name, length):
    assert af.analyze_file(made / name).duration == pytest.approx(length / 16000, abs=0.04)


def test_every_public_test_file_is_read_right_or_refused_with_its_cause(shared):
    from scipy.io import wavfile

    read = 0
    for path in sorted((shared / "file-forms").glob("*/*")):
        if cause := refusal(path):
            with pytest.raises(ValueError, match=cause):
                af.analyze_file(path)
        elif path.parent.name != "made" and path.suffix == ".wav":
            expected = wavfile.read(path)[1] / 2.0**63 if "5S-64bit" in path.name else soundfile.read(path)[0]
            np.testing.assert_allclose(af.read_audio(path)[0], expected, atol=1e-7, err_msg=path.name)
            read += 1
    assert read >= 25


FORMS = [("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAW")]
FORMS += [(form, "PCM_24") for form in ("WAVEX", "RF64", "W64", "AIFF", "CAF", "AU", "FLAC")]


@pytest.mark.parametrize(("form", "subtype"), FORMS)
@pytest.mark.parametrize("channels", [1, 5])
def test_a_whole_file_reads_as_libsndfile_reads_it_and_a_cut_one_is_refused(tmp_path, form, subtype, channels):
    path = tmp_path / "sound"
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, (70_001, channels)), 22050, subtype, format=form)
    samples, sample_rate = af.read_audio(path)
    np.testing.assert_allclose(samples, soundfile.read(path)[0], atol=1e-7)
    assert sample_rate == 22050
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match="ends early"):
        af.read_audio(path)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32", "FLOAT"])
def test_big_endian_wav_is_never_misread(tmp_path, speech, subtype):
    soundfile.write(tmp_path / "a.wav", speech, 16000, subtype, endian="BIG")
    with pytest.raises(ValueError, match="big-endian"):
        af.read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize("channels", [2, 8, 12])
def test_planar_channels_keep_apart(tmp_path, channels):
    samples = np.sin(np.arange(16000)[:, None] / 9 + np.zeros(channels)) * 0.7 ** np.arange(1, channels + 1)
    soundfile.write(tmp_path / "a.ogg", samples, 16000)
    np.testing.assert_allclose(np.sort(af.read_audio(tmp_path / "a.ogg")[0].std(0))[::-1], samples.std(0), rtol=0.15)


def test_a_tag_that_is_not_utf8_does_not_matter(tmp_path, speech):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 16000, 1) as file:
        file.title = "cafe"
        file.write(speech)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"cafe", b"caf\xe9", 1))
    np.testing.assert_array_equal(af.read_audio(tmp_path / "a.wav")[0], speech)


def test_damage_inside_a_flac_file_is_noticed(tmp_path):
    content = bytearray(af.DEMO_SPEECH.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "a.flac").write_bytes(content)
    with pytest.raises(ValueError, match=r"damaged|ends early"):
        af.read_audio(tmp_path / "a.flac")


def test_a_header_that_claims_hours_allocates_nothing(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(100), 16000)
    content = (tmp_path / "a.wav").read_bytes()
    (tmp_path / "a.wav").write_bytes(content[:40] + (2 * 10**9).to_bytes(4, "little") + content[44:])
    with pytest.raises(ValueError, match=r"ends early.* 62500"):
        af.analyze_file(tmp_path / "a.wav")


def test_a_file_too_large_to_keep_is_read_twice_alike(tmp_path, speech, monkeypatch):
    soundfile.write(tmp_path / "a.flac", np.tile(speech, 8), 16000)
    monkeypatch.setattr(audio, "KEEP_BYTES", 600_000)
    np.testing.assert_array_equal(
        af.analyze_file(tmp_path / "a.flac").power, af.analyze(np.tile(speech, 8), 16000).power
    )


def test_missing_empty_and_other_files(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.wav"):
        af.analyze_file(tmp_path / "gone.wav")
    for content, cause in (b"", "empty"), (b"some notes\n" * 99, "no audio"):
        (tmp_path / "a.wav").write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            af.analyze_file(tmp_path / "a.wav")
    with pytest.raises(ValueError, match="folder"):
        af.analyze_file(tmp_path)
    with pytest.raises(ValueError, match="no channel 1"):
        af.analyze_file(af.DEMO_SPEECH, channel=1)


def test_a_playlist_opens_nothing_else(tmp_path, speech, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("real.wav", speech, 16000)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        playlists = ["ffconcat version 1.0\nfile real.wav\n"]
        playlists += [f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{x}\n#EXT-X-ENDLIST\n" for x in (url, "real.wav")]
        for text in playlists:
            for name in "a.wav", "a.m3u8":
                (tmp_path / name).write_text(text)
                with pytest.raises(ValueError, match="no audio"):
                    af.analyze_file(name)
        with pytest.raises(OSError, match=r"a\.mp3"):
            af.analyze_file(url)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
