"""The stored form of a manifest, model.json, and its migrations."""

import json

from ..errors import ReadError, describe_cause
from ..imaging.preprocessor import NORMALIZERS
from ..storage.migrations import MALFORMED_DOCUMENT_ERRORS, JsonFormat, JsonObject, check_version
from .manifest import TASKS, Manifest


def _add_task_and_priors(document: JsonObject) -> JsonObject:
    return document | {"task": "classifier", "priors": {}}


MODEL_FORMAT = JsonFormat("model file", [_add_task_and_priors])


def serialize_manifest(manifest: Manifest) -> bytes:
    document = {
        "task": manifest.task,
        "input_size": manifest.input_size,
        "normalisation": manifest.normalization_version,
        "labels": manifest.labels,
        "temperature": manifest.temperature,
        "priors": manifest.priors,
        "architecture": manifest.architecture,
        "card": manifest.card,
    }
    return json.dumps(MODEL_FORMAT.add_version(document), ensure_ascii=False).encode()


def deserialize_manifest(content: bytes, source: object) -> Manifest:
    """Ignore unknown keys. Raise ReadError, naming `source`, if `content` is malformed or needs a newer release."""
    try:
        document = MODEL_FORMAT.migrate_document(json.loads(content), source)
        task = document.get("task", "classifier")
        if task not in TASKS:
            raise ReadError(source, f"this model file needs a newer version of HCCR Desktop (unknown task {task!r})")
        check_version(source, "model file's normalization", document["normalisation"], max(NORMALIZERS))
        return Manifest(
            task=task,
            input_size=document["input_size"],
            normalization_version=document["normalisation"],
            labels=document["labels"],
            temperature=document["temperature"],
            priors=document["priors"],
            architecture=document["architecture"],
            card=document["card"],
        )
    except MALFORMED_DOCUMENT_ERRORS as error:
        raise ReadError(source, f"damaged model file ({describe_cause(error)})") from error
