"""Says what `make gpu` lacks, before it spends any time. It imports nothing of qagn's."""

import importlib.metadata
import os
import re
import sys
import sysconfig
import tomllib
from pathlib import Path


def is_installed(name):
    return next(iter(importlib.metadata.distributions(name=name)), None) is not None


if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text())
    wanted = [*project["build-system"]["requires"], *project["project"]["dependencies"], "pytest", "pytest-benchmark"]
    if missing := [name for name in (re.match(r"[\w-]+", each)[0] for each in wanted) if not is_installed(name)]:
        sys.exit(
            f"{sys.executable} lacks {', '.join(missing)}. Where there is a network, run\n"
            f'  make gpu-wheels WHEELS="{" ".join(missing)}" WHEELS_PYTHON={sysconfig.get_python_version()}\n'
            "and bring build/wheels here."
        )
    import torch

    sys.exit(0 if torch.cuda.is_available() or os.environ.get("QAGN_PRETEND_CUDA") else "torch sees no CUDA device")
