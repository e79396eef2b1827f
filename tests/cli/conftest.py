import subprocess

import pytest


@pytest.fixture(scope="session")
def encode(tune):
    """Has ffmpeg write the tune to a path, with options for the output."""

    def run(path, *options, loops=0, extra_input=()):
        path.parent.mkdir(parents=True, exist_ok=True)
        source = ["-stream_loop", str(loops), "-i", tune, *extra_input]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *source, *map(str, options), f"file:{path}"], check=True)
        return path

    return run


@pytest.fixture(scope="session")
def untrained(build_dir, tmp_path_factory):
    """The path of an untrained checkpoint of each architecture. They find notes in anything, and always the same."""
    folder = tmp_path_factory.mktemp("models")
    subprocess.run([build_dir / "bin" / "write_random_checkpoints", folder], check=True)
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture(scope="session")
def tune_labels(tune):
    """The notes that the tune was made from, as TSV."""
    pitches = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
    times = [0.5 * beat for beat in [*range(1, 14), 14.5, 15, 17]]
    path = tune.with_name("right.labels")
    path.write_text("".join(f"{times[i]}\t{times[i + 1]}\t{pitch}\n" for i, pitch in enumerate(pitches)))
    return path


@pytest.fixture(scope="session")
def faulty_labels(tune_labels):
    """The same with the fourth note 120 ms late, the eighth an octave up, and a note added at the end."""
    rows = tune_labels.read_text().splitlines()
    rows[3], rows[7] = "2.12\t2.62\t67", "4.0\t4.5\t74"
    path = tune_labels.with_name("faulty.labels")
    path.write_text("\n".join([*rows, "8.7\t8.95\t65\n"]))
    return path
