"""The state that a run needs to resume in the middle of a phase, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, cast

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from hccr_desktop.errors import ReadError
from hccr_desktop.runs.schema import Architecture
from hccr_desktop.storage.atomic import write_atomically
from hccr_desktop.storage.migrations import MALFORMED_DOCUMENT_ERRORS, JsonFormat, JsonObject

type Tensors = dict[str, Tensor]

_FORMAT = JsonFormat("checkpoint")


class StageOutput(BaseModel):
    """Values that a stage stores in the checkpoint. Each field needs a default.

    A field's alias is its key in the checkpoint's `notes` object, which all subclasses share.
    """


class Provenance(StageOutput):
    """What the exported model takes over from the data, the starting model and the teacher."""

    terms: list[str] = Field(default=[], alias="terms")
    temperature: float = Field(default=1.0, alias="temperature")


@dataclass
class Progress:
    """A stage consists of phases, each one call of the loop. `step` counts within the first unfinished phase."""

    architecture: Architecture
    labels: list[str]
    finished_phases: list[str] = field(default_factory=list)
    step: int = 0
    _stored_outputs: JsonObject = field(default_factory=dict)
    _outputs: dict[type[StageOutput], StageOutput] = field(default_factory=dict)

    def get_output[Output: StageOutput](self, output_type: type[Output]) -> Output:
        """Return the run's one instance of `output_type`. Changes to it are saved with the next checkpoint."""
        if output_type not in self._outputs:
            try:
                self._outputs[output_type] = output_type.model_validate(self._stored_outputs)
            except ValidationError as error:
                key = error.errors()[0]["loc"][0]
                raise ReadError("checkpoint.safetensors", f"damaged checkpoint (invalid value of {key!r})") from error
        return cast(Output, self._outputs[output_type])

    def serialize_document(self) -> JsonObject:
        outputs = dict(self._stored_outputs)
        for output in self._outputs.values():
            outputs |= output.model_dump(by_alias=True, exclude_none=True)
        return _FORMAT.add_version(
            {
                "architecture": self.architecture.model_dump(),
                "labels": self.labels,
                "finished": self.finished_phases,
                "step": self.step,
                "notes": outputs,
            }
        )

    @classmethod
    def from_document(cls, document: JsonObject) -> Self:
        strings = TypeAdapter(list[str])
        return cls(
            Architecture.model_validate(document["architecture"]),
            strings.validate_python(document["labels"]),
            strings.validate_python(document["finished"]),
            int(document["step"]),
            dict(document["notes"]),
        )


@dataclass
class Checkpoint:
    """`groups` holds the network's tensors under "network", and the unfinished phase's under other names."""

    progress: Progress
    groups: dict[str, Tensors] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        flattened = {
            f"{group}/{name}": tensor.detach().cpu().contiguous()
            for group, tensors in self.groups.items()
            for name, tensor in tensors.items()
        }
        metadata = {"progress": json.dumps(self.progress.serialize_document(), ensure_ascii=False)}
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(save(flattened, metadata))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "pt") as file:
                document = _FORMAT.migrate_document(json.loads(file.metadata()["progress"]), path)
                checkpoint = cls(Progress.from_document(document))
                for key in file.keys():  # noqa: SIM118 - not a dict
                    group, name = key.split("/", 1)
                    checkpoint.groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except (SafetensorError, *MALFORMED_DOCUMENT_ERRORS) as error:
            raise ReadError(path, f"damaged checkpoint ({type(error).__name__})") from error
        return checkpoint
