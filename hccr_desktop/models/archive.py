"""The model archive: a zip of a manifest, an ONNX network, and the state needed to resume training from it."""

import zipfile
from pathlib import Path

from ..errors import ReadError, describe_cause
from ..storage.atomic import write_atomically
from .manifest import Manifest
from .serialization import deserialize_manifest, serialize_manifest

MODEL_SUFFIX = ".hccr"
ONNX_MEMBER = "model.onnx"
STATE_MEMBER = "state.safetensors"
_MANIFEST_MEMBER = "model.json"
_MAX_MEMBER_BYTES = 2**29


def read_manifest(path: Path) -> Manifest:
    return deserialize_manifest(read_member(path, _MANIFEST_MEMBER), path)


def read_member(path: Path, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo(name).file_size > _MAX_MEMBER_BYTES:
                raise ValueError(f"{name} exceeds the limit of {_MAX_MEMBER_BYTES >> 20} MiB")
            return archive.read(name)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ReadError(path, error) from error
    except Exception as error:  # zipfile's codecs raise unrelated exception types.
        raise ReadError(path, f"not a model file, or a damaged one ({describe_cause(error)})") from error


def write_model(path: Path, manifest: Manifest, onnx: bytes, state: bytes, compression: int) -> None:
    """`compression` is a zipfile constant, such as ZIP_DEFLATED."""
    members = {
        _MANIFEST_MEMBER: serialize_manifest(manifest),
        ONNX_MEMBER: onnx,
        STATE_MEMBER: state,
    }
    with write_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression, compresslevel=9)
