"""Times each feature through the API, the command line and the window, at a typical input size and at 10 times that.

python benchmarks/features.py SCANS POT_FILE [--only NAME...]

Each measurement runs in a new process. Peak memory is that of the largest process.
Requires Linux, GNU time and a display.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import repository_path  # noqa: F401
from PIL import Image
from sheets import A4_SIZE, fill_sheet

from hccr_desktop.datasets.casia import find_record_offsets
from hccr_desktop.datasets.readers import read_samples
from tests.support.synthetic_samples import make_image
from tests.support.synthetic_sheets import SheetStyle

# Maps a feature to (typical size, unit, input file name, hccr arguments or "" if it has no command).
FEATURES = {
    "strokes": (300, "points", "points.txt", ""),
    "photo": (12, "megapixels", "photo.jpg", "recognize {}"),
    "directory": (1000, "images", "images", "recognize {}"),
    "zip": (1000, "images", "images.zip", "recognize {}"),
    "pdf": (5, "A4 pages of one character", "pages.pdf", "recognize {}"),
    "sheets": (1, "A4 pages of 400 cells", "sheets.pdf", "recognize {} --layout sheet"),
    "xlsx": (1000, "rows", "images", "recognize {0} -o {0}.xlsx"),
    "evaluate": (1000, "trajectories", "writers", "evaluate {}"),
    "library": (1000, "trajectories", "writers", ""),
    "clean": (1000, "trajectories", "writers", ""),
    "train": (50, "samples, 100 steps", "own", "train personal --data {} --set train.steps=100"),
}


class InputGenerator:
    def __init__(self, scans: str, pot: Path) -> None:
        self._scans, self._pot = list(read_samples([scans], print)), pot.read_bytes()

    def write_input(self, path: Path, size: int) -> None:
        writers: dict[str, Callable[[Path, int], object]] = {
            "points.txt": lambda path, size: path.write_text(str(size)),
            "photo.jpg": self._write_photo,
            "images": self._write_class_directories,
            "own": self._write_class_directories,
            "images.zip": self._write_zip,
            "pages.pdf": self._write_character_pdf,
            "sheets.pdf": self._write_sheet_pdf,
            "writers": self._write_pot_files,
        }
        if not path.exists():
            writers[path.name](path, size)

    def _write_photo(self, path: Path, megapixels: int) -> None:
        height = int((megapixels * 0.75e6) ** 0.5)
        gray = np.pad(make_image("永", 600), ((150, 150), (300, 300)), constant_values=255) * 0.9
        rgb = cv2.cvtColor(cv2.resize(gray.astype(np.uint8), (height * 4 // 3, height)), cv2.COLOR_GRAY2RGB)
        Image.fromarray(rgb).save(path, quality=90)

    def _write_class_directories(self, path: Path, count: int) -> None:
        for index, sample in enumerate(islice(cycle(self._scans[::7]), count)):
            (path / sample.label).mkdir(parents=True, exist_ok=True)
            (path / sample.label / f"{index}.png").write_bytes(Path(sample.source).read_bytes())

    def _write_zip(self, path: Path, count: int) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for index, sample in enumerate(islice(cycle(self._scans), count)):
                archive.write(sample.source, f"{index}.png")

    def _write_character_pdf(self, path: Path, count: int) -> None:
        page = Image.new("L", A4_SIZE, 255)
        page.paste(Image.fromarray(make_image("永", 900)), (800, 1200))
        page.save(path, save_all=True, append_images=[page] * (count - 1), resolution=300)

    def _write_sheet_pdf(self, path: Path, count: int) -> None:
        style = SheetStyle("composition", "green", 100, 20, 20, skew_degrees=1, page_size=A4_SIZE)
        page = Image.open(io.BytesIO(fill_sheet(style, self._scans, np.random.default_rng(0))[0].content))
        page.save(path, save_all=True, append_images=[page] * (count - 1), resolution=300)

    def _write_pot_files(self, path: Path, count: int) -> None:
        path.mkdir()
        for writer in range(count // 1000):
            (path / f"{writer}.pot").write_bytes(self._pot[: find_record_offsets(self._pot, "a.pot")[1000]])


def measure_process(command: list[str], directory: Path) -> tuple[float, float, str]:
    """Run Python with `command`. Return the elapsed seconds, the peak RSS in MB of the largest process, and stdout."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        environment = os.environ | {"HCCR_HOME": tempfile.mkdtemp(dir=directory)}
        # A directly forked child would inherit this process's peak RSS, so GNU time starts the command.
        timed_command = ["/usr/bin/time", "-f", "%M", "-o", f"{directory}/peak", sys.executable, *command]
        process = subprocess.run(timed_command, stdout=output, stderr=subprocess.PIPE, env=environment, text=True)
        seconds = time.perf_counter() - start
        if process.returncode:
            sys.exit(process.stderr)
        output.seek(0)
        return seconds, int((directory / "peak").read_text()) * 1024 / 1e6, output.read().decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans")
    parser.add_argument("pot", type=Path)
    parser.add_argument("--only", nargs="+", default=list(FEATURES))
    arguments = parser.parse_args()
    generator = InputGenerator(arguments.scans, arguments.pot)
    driver_path = str(Path(__file__).with_name("feature_driver.py"))
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.only:
            typical_size, unit, file_name, command = FEATURES[name]
            paths = [Path(directory, str(size), file_name) for size in (typical_size, 10 * typical_size)]
            for path in paths:
                path.parent.mkdir(exist_ok=True)
                generator.write_input(path, int(path.parent.name))
            for interface in ("api", "command", "window"):
                measurements = []
                for path in paths if command or interface != "command" else ():
                    cli_arguments = ["-m", "hccr_desktop", *(word.format(path) for word in command.split())]
                    is_command = interface == "command"
                    python_arguments = cli_arguments if is_command else [driver_path, interface, name, str(path)]
                    seconds, peak_mb, output_text = measure_process(python_arguments, Path(directory))
                    if is_command or output_text:
                        seconds = seconds if is_command else json.loads(output_text)
                        measurements.append(f"{seconds:8.3f} s {peak_mb:5.0f} MB")
                if measurements:
                    sizes = f"  {typical_size} and {10 * typical_size} {unit}"
                    print(f"{name:10}{interface:8}", *measurements, sizes, flush=True)


if __name__ == "__main__":
    main()
