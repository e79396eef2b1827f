"""The wheel and the installed tree. Both are made from the build that the other tests use, with no new compiling."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BARE = {"PATH": "/usr/bin:/bin"}

PROJECT = """\
cmake_minimum_required(VERSION 4.4)
project(example CXX)
find_package(neume 0.1 REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE neume::neume)
"""
PROGRAM = """\
#include <neume/note_file.h>
#include <neume/stream.h>
#include <neume/transcriber.h>

int main(int, char** argv) {
  neume::save_notes(argv[2], neume::Transcriber().transcribe(argv[1]));
  try {
    neume::Stream(0);
  } catch (const neume::UsageError&) {
    return 0;
  }
  return 1;
}
"""


def output_of(*command, code=0, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == code, process.stdout + process.stderr
    return process.stdout + process.stderr


@pytest.fixture(scope="module")
def expected(neume, tune, tmp_path_factory):
    path = tmp_path_factory.mktemp("expected") / "tune.csv"
    neume("transcribe", tune, "-o", path)
    return path.read_text()


@pytest.fixture(scope="module")
def wheel(package_folder, cmake_cache, tmp_path_factory):
    """The real backend, on a CMake project that only copies what is built."""
    folder = tmp_path_factory.mktemp("wheel")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(built NONE)\n"
        f'install(DIRECTORY "{package_folder}/" DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT python)\n'
    )
    settings = [f"prefix={cmake_cache['CMAKE_PREFIX_PATH']}", f"cmake.source-dir={folder}", "build.targets=all"]
    tools = os.environ | {"PATH": os.environ["PATH"] + os.pathsep + sysconfig.get_path("scripts")}
    options = ["--no-build-isolation", "--no-deps", "--no-index", *(f"-C{setting}" for setting in settings)]
    output_of(sys.executable, "-m", "pip", "wheel", *options, "-w", folder, ROOT, env=tools)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    """A new virtual environment with the wheel. It borrows NumPy and PyTorch."""
    folder = tmp_path_factory.mktemp("venv")
    output_of(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder)
    output_of(folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-deps", wheel)
    return folder


def test_the_wheel_is_small_and_names_no_folder_of_the_build(wheel, cmake_cache):
    assert wheel.stat().st_size < 40e6
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        assert not [name for name in names if "torch" in name or "libstdc++.so" in name]
        assert {"neume/py.typed", "neume/_native/core.pyi", "neume/share/neume/licenses/THIRD_PARTY.md"} <= set(names)
        for name in names:
            if name.startswith("neume/_native/"):
                assert cmake_cache["CMAKE_PREFIX_PATH"].encode() not in archive.read(name), name


def test_the_wheels_command(venv, tune, expected, tmp_path):
    command = venv / "bin/neume"
    output_of(command, "transcribe", tune, "-o", "tune.csv", cwd=tmp_path, env=BARE)
    assert (tmp_path / "tune.csv").read_text() == expected
    for arguments in [
        ["train", "a.yaml"],
        ["separate", tune, "-o", "stems/"],
        ["transcribe", tune, "--engine", "torch", "-o", "-"],
    ]:
        assert "the full build" in output_of(command, *arguments, code=1, cwd=tmp_path, env=BARE)


@pytest.mark.parametrize("imports", ["torch, neume", "neume, torch"])
def test_the_wheels_module_beside_torch(venv, tune, expected, cmake_cache, tmp_path, imports):
    script = f"""
import os, {imports}
neume.transcribe({str(tune)!r}).write("tune.csv")
assert neume.cqt(torch.ones(16000), 16000).shape == (44, 168)
assert (torch.ones(99, 99) @ torch.ones(99, 99)).max() == 99
print(open("/proc/self/maps").read() if os.path.exists("/proc/self/maps") else "")
"""
    loaded = output_of(venv / "bin/python", "-c", script, cwd=tmp_path, env=BARE)
    assert (tmp_path / "tune.csv").read_text() == expected
    assert cmake_cache["CMAKE_PREFIX_PATH"] + "/" not in loaded


def test_a_cmake_project_against_a_moved_tree(build_dir, cmake_cache, tune, expected, tmp_path):
    cmake, tree = cmake_cache["CMAKE_COMMAND"], tmp_path / "moved here"
    output_of(cmake, "--install", build_dir, "--prefix", tmp_path / "first")
    (tmp_path / "first").rename(tree)
    output_of(tree / "bin/neume", "transcribe", tune, "-o", "tune.csv", cwd=tmp_path, env=BARE)
    assert (tmp_path / "tune.csv").read_text() == expected
    if sys.platform == "linux":
        assert cmake_cache["CMAKE_PREFIX_PATH"] not in output_of("ldd", tree / "bin/neume")

    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "example.cpp").write_text(PROGRAM)
    compiler = shutil.which("c++", path=BARE["PATH"]) or cmake_cache["CMAKE_CXX_COMPILER"]  # The system's may be older.
    options = [
        f"-DCMAKE_PREFIX_PATH={tree}",
        f"-DCMAKE_CXX_COMPILER={compiler}",
        f"-DCMAKE_MAKE_PROGRAM={cmake_cache['CMAKE_MAKE_PROGRAM']}",
    ]
    output_of(cmake, "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", *options, env=BARE)
    output_of(cmake, "--build", tmp_path / "build", env=BARE)
    output_of(tmp_path / "build/example", tune, tmp_path / "cpp/tune.csv", env=BARE)
    assert (tmp_path / "cpp/tune.csv").read_text() == expected
