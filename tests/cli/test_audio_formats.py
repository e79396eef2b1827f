"""Each way of storing the tune must give the tune's features: all of them, and on time."""

import re
import subprocess

import numpy as np
import pytest

FRAME_S = 1024 / 44100
BELOW_3500_HZ = slice(0, 138)


@pytest.fixture
def features(neume, tmp_path):
    def run(path, **options):
        assert neume("features", "-o", tmp_path / "out.npy", "--", path, **options).stderr == ""
        return np.load(tmp_path / "out.npy")

    return run


@pytest.fixture
def error(features, tune):
    """The relative error against the tune. Being 3 ms late costs more than 0.03."""
    clean = features(tune)[:, BELOW_3500_HZ]

    def measure(frames):
        assert 0 <= len(frames) - len(clean) <= 1
        return np.linalg.norm(frames[: len(clean), BELOW_3500_HZ] - clean) / np.linalg.norm(clean)

    return measure


def piped(path):
    return subprocess.Popen(["cat", path], stdout=subprocess.PIPE)


def test_the_measure_notices_a_delay(features, error, encode, tmp_path):
    assert error(features(encode(tmp_path / "late.wav", "-af", "adelay=3"))) > 0.03


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", "-c:a pcm_u8 -ar 8000"),
        ("SONG.WAV", "-c:a pcm_s16le -ar 22050"),
        ("a.wav", "-c:a pcm_s24le -ar 96000 -af pan=stereo|c0=c0|c1=-1*c0"),
        ("a.wav", "-c:a pcm_s32le -ar 192000 -rf64 always"),
        ("a.wav", "-c:a pcm_f64le -ar 48000"),
        ("a.wav", "-c:a pcm_mulaw"),
        ("a.aiff", ""),
        ("a.caf", ""),
        ("a.w64", ""),
        ("no extension", "-f flac"),
        ("a.ogg", "-c:a libvorbis -q:a 8"),
        ("a.ogg", "-c:a flac"),
        ("a.opus", "-c:a libopus -b:a 192k"),
        ("a.webm", "-c:a libopus -b:a 192k"),
        ("a.mp3", "-b:a 256k -ar 48000"),
        ("a.m4a", "-b:a 192k -aac_coder fast"),
        ("aac.mp3", "-f mp4 -b:a 192k -aac_coder fast"),
    ],
)
def test_content_decides_and_encoder_delay_is_removed(features, error, encode, tmp_path, name, options):
    frames = features(encode(tmp_path / name, *options.split()))
    # The slightly uneven gain of a lossy coder is no fault of ours.
    assert error(frames) < 0.025


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a"])
def test_a_pipe_gives_what_the_file_gives(features, encode, tmp_path, name):
    path = encode(tmp_path / name, "-t", 2)
    with piped(path) as cat:
        assert np.array_equal(features("-", stdin=cat.stdout), features(path))


@pytest.mark.parametrize("container", ["wav", "flac", "au", "aiff", "caf", "w64"])
def test_a_header_with_no_length_gives_all_of_the_audio(features, error, encode, tmp_path, container):
    assert error(features(encode(tmp_path / "stream", "-f", container, "-seekable", 0))) < 1e-3


@pytest.mark.parametrize("name", ["concat:a", "-x", "pipe:0", "歌 #1.final.v2", "$(x);'y'", "[a,b]"])
def test_a_name_is_only_a_name(features, encode, tmp_path, name):
    path = encode(tmp_path / name, "-f", "mp4", "-t", 1)
    assert np.array_equal(features(name, cwd=tmp_path), features(path))


def test_a_playlist_opens_no_other_file(neume, encode, tmp_path):
    encode(tmp_path / "a.wav", "-t", 1)
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile a.wav\n")
    assert "list.mp3: cannot decode" in neume("features", "list.mp3", cwd=tmp_path, code=1).stderr


def test_a_variable_rate_mp3_with_no_header_is_read_whole(features, encode, tmp_path):
    frames = features(encode(tmp_path / "a.mp3", "-q:a", 5, "-write_xing", 0))
    assert 9 <= len(frames) * FRAME_S <= 9.1


def test_opus_whose_timestamps_stray_is_read_whole(features, error, encode, tmp_path):
    stray = ["-af", "aresample=48000,asetpts=PTS-gte(T\\,4)*100"]
    path = encode(tmp_path / "a.opus", "-b:a", "192k", *stray)
    assert error(features(path)) < 0.025


def test_a_large_cover_picture_is_passed_over(features, error, encode, tmp_path):
    path = encode(tmp_path / "a.mp3", "-b:a", "256k")
    picture = b"APIC" + bytes([0, 64, 0, 0, 0, 0]) + (b"\xff\xfb\x90\x00" + bytes(412)) * 3000
    size = bytes(len(picture) >> shift & 0x7F for shift in (21, 14, 7, 0))
    path.write_bytes(b"ID3\x04\x00\x00" + size + picture + path.read_bytes())
    assert error(features(path)) < 0.025


@pytest.mark.parametrize(
    ("name", "second"),
    [("a.mp3", ""), ("a.mp3", "-ar 22050 -ac 2"), ("a.ogg", ""), ("a.opus", ""), ("a.aac", "-ar 22050 -ac 2")],
)
def test_two_files_joined_give_both(features, encode, tmp_path, name, second):
    parts = [encode(tmp_path / "1" / name, "-t", 3), encode(tmp_path / "2" / name, "-t", 4, *second.split())]
    (tmp_path / name).write_bytes(b"".join(part.read_bytes() for part in parts))
    assert 7 <= len(features(tmp_path / name)) * FRAME_S <= 7.25


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", ""),
        ("a.wav", "-rf64 always"),
        ("a.wav", "-c:a adpcm_ima_wav"),
        ("a.w64", ""),
        ("a.aiff", ""),
        ("a.caf", ""),
        ("a.au", ""),
        ("a.flac", ""),
        ("a.mp3", ""),
        ("a.ogg", ""),
        ("a.opus", ""),
        ("a.m4a", "-movflags faststart -aac_coder fast"),
        ("a.mka", "-c:a flac"),
    ],
)
def test_a_download_cut_short_says_where_it_ends(neume, encode, tmp_path, name, options):
    path = encode(tmp_path / name, *options.split())
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    message = neume("features", path, code=1).stderr
    found = re.fullmatch(rf"neume: .*{name}: the audio ends at ([\d.]+) s, but .*cut short.*\n", message)
    assert found and 4 < float(found[1]) < 6.5, message
    assert list(tmp_path.iterdir()) == [path]


def test_an_m4a_cut_between_two_packets_is_still_cut_short(neume, encode, tmp_path):
    path = encode(tmp_path / "a.m4a", "-t", 2, "-movflags", "faststart")
    probe = ["ffprobe", "-v", "error", "-show_entries", "packet=pos", "-of", "default=nw=1:nk=1", path]
    path.write_bytes(path.read_bytes()[: int(subprocess.check_output(probe).split()[44])])
    assert "the audio ends at 1.00 s, but the file is cut short" in neume("features", path, code=1).stderr


def test_video_gives_its_sound_or_says_it_has_none(neume, features, error, encode, tmp_path):
    picture = ["-f", "lavfi", "-i", "color=size=16x16:rate=1:duration=9"]
    assert error(features(encode(tmp_path / "a.mkv", "-c:a", "flac", "-c:v", "ffv1", extra_input=picture))) < 1e-3
    mute = encode(tmp_path / "b.mkv", "-an", "-c:v", "ffv1", extra_input=picture)
    assert "b.mkv: it holds no audio" in neume("features", mute, code=1).stderr
