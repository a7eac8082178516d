"""Installs an extra into the running Python: python -m hccr_desktop.extras train

This is the only code that uses the network, and it runs only when the user asks for it.
"""

import shutil
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

TORCH_REQUIREMENT = "torch==2.16.0"
_TORCH_INDEX_URL = "https://download.pytorch.org/whl"


def can_train() -> bool:
    return all(map(find_spec, ("torch", "numba", "onnx", "onnxscript", "safetensors", "matplotlib")))


def find_source_launcher() -> Path | None:
    """Return the script that installs and starts the source copy in a bundle, which has no pip and so cannot train."""
    bundle_directory = getattr(sys, "_MEIPASS", None)
    return Path(bundle_directory, "source", "installer", "start.py") if bundle_directory else None


def build_pip_commands(extra: str, platform: str, has_gpu: bool, has_torch: bool) -> list[list[str]]:
    pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    requirements = (line.partition(";") for line in requires("hccr-desktop") or ())
    commands = [[*pip, *(name.strip() for name, _, marker in requirements if f'extra == "{extra}"' in marker)]]
    # PyPI's torch is a CUDA build of several GB on Linux, and a CPU build on Windows.
    torch_variant = {("linux", False): "cpu", ("win32", True): "cu130"}.get((platform, has_gpu))
    if extra == "train" and torch_variant and not has_torch:
        commands.insert(
            0,
            [
                *pip,
                "--no-deps",
                "--retries=2",
                f"--extra-index-url={_TORCH_INDEX_URL}/{torch_variant}",
                TORCH_REQUIREMENT,
            ],
        )
    return commands


def _has_gpu() -> bool:
    nvidia_smi = shutil.which("nvidia-smi")
    return nvidia_smi is not None and subprocess.run([nvidia_smi, "-L"], capture_output=True).returncode == 0


if __name__ == "__main__":
    pip_commands = build_pip_commands(sys.argv[1], sys.platform, _has_gpu(), find_spec("torch") is not None)
    sys.exit(any(map(subprocess.call, pip_commands)))
