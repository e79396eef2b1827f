"""What the timings ran on."""

import os
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path


def processors() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))


def limit_threads(threads: int) -> None:
    """Binds this process and its children. Call it before importing numpy or any peer."""
    for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, processors()[:threads])


def limit_to_avx2() -> None:
    """Likewise. ONNX Runtime has no such setting, and keeps every instruction."""
    os.environ.update(
        NEUME_INSTRUCTION_SET="AVX2",
        ATEN_CPU_CAPABILITY="avx2",
        ONEDNN_MAX_CPU_ISA="AVX2",
        MKL_ENABLE_INSTRUCTIONS="AVX2",
        OPENBLAS_CORETYPE="Haswell",
        NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR",
    )


def cpu_fact(name: str) -> str:
    """A line of Linux's /proc/cpuinfo, or nothing."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")


def has_bf16() -> bool:
    if os.environ.get("ONEDNN_MAX_CPU_ISA") == "AVX2":
        return False
    return bool({"avx512_bf16", "amx_bf16", "bf16"} & set((cpu_fact("flags") or cpu_fact("Features")).split()))


def describe(threads: int, packages: Iterable[str]) -> str:
    processor = cpu_fact("model name") or platform.processor()
    versions = ", ".join(f"{package} {metadata.version(package)}" for package in packages)
    return (
        f"{processor}, {'with' if has_bf16() else 'no'} bf16, {threads} threads, {platform.system()}\n"
        f"Python {platform.python_version()}, {versions}"
    )
