"""Builds the C++ extension. Everything else is declared in pyproject.toml."""

from glob import glob

from pybind11.setup_helpers import WIN, ParallelCompile, Pybind11Extension
from setuptools import setup

ParallelCompile().install()

core = Pybind11Extension(
    "qagn._core",
    sorted(glob("csrc/*.cpp")),
    depends=sorted(glob("csrc/*.h") + glob("csrc/*.inc")),
    cxx_std=20,
    # Fused multiply-adds would round features differently from one processor to the next.
    extra_compile_args=[] if WIN else ["-O3", "-ffp-contract=off"],
)

setup(ext_modules=[core])
