"""hccr models"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import HccrError, ReadError
from ..models import registry
from ..models.archive import ONNX_MEMBER, read_manifest, read_member
from ..storage.atomic import write_atomically
from ..storage.settings import load_settings
from .console import FailureReporter, JsonOption

app = typer.Typer(help="Lists, switches, adds, removes and exports models.", no_args_is_help=True)


@app.command("list")
def list_models(as_json: JsonOption = False) -> None:
    """Lists the models. An asterisk marks the active one."""
    active_name, failures = load_settings().model, FailureReporter()
    rows: list[dict[str, Any]] = []
    for name, path in registry.list_installed_models().items():
        try:
            rows.append(_serialize_model(name, path, name == active_name))
        except ReadError as error:
            failures(error)
    if as_json:
        print(json.dumps(rows, ensure_ascii=False))
    for row in () if as_json else rows:
        marker = "*" if row["active"] else " "
        print(f"{marker} {row['name']}: {row['classes']:,} characters, {row['bytes'] / 1e6:.2f} MB")
        for term in row["card"].get("terms", []):
            print(f"    {term}")
    raise typer.Exit(failures.exit_status)


@app.command("use")
def activate_model(name: str) -> None:
    """Sets the active model."""
    registry.activate_model(name)


@app.command("add")
def add_model(file: Path) -> None:
    """Copies a model file into the data directory, and prints its assigned name."""
    print(registry.add_model(file))


@app.command("remove")
def remove_model(name: str) -> None:
    """Deletes a model that you added."""
    registry.remove_model(name)


@app.command("export")
def export_model(name: str, output_path: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.onnx")]) -> None:
    """Writes a model's network as plain ONNX, with its labels in the metadata."""
    model_path = registry.find_model(name)
    if output_path.exists() and output_path.samefile(model_path):
        raise HccrError(f"{output_path}: this is the model itself, and is never overwritten")
    content = read_member(model_path, ONNX_MEMBER)
    with write_atomically(output_path) as temporary_path:
        temporary_path.write_bytes(content)


def _serialize_model(name: str, path: Path, is_active: bool) -> dict[str, Any]:
    """Return one element of the documented output of `hccr models list --json`."""
    manifest = read_manifest(path)
    return {
        "name": name,
        "path": str(path),
        "bytes": path.stat().st_size,
        "classes": len(manifest.labels),
        "active": is_active,
        "card": manifest.card,
    }
