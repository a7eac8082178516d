"""The application state that the pages share, and its transitions. No Qt."""

from dataclasses import dataclass, replace
from typing import TypedDict, cast

from ..errors import HccrError
from ..models.archive import MODEL_SUFFIX
from ..models.registry import BUNDLED_MODEL_DIRECTORY, activate_model
from ..recognition.recognizer import Recognizer
from ..storage.settings import Settings, load_settings, update_settings


class SettingsChange(TypedDict, total=False):
    """New values for the fields of `Settings` that the user can set."""

    model: str
    charset: str
    language: str
    theme: str
    guide: bool
    accept_after_ms: int


@dataclass(frozen=True)
class AppState:
    """The window owns the current state and passes each new one to the pages' `set_state`."""

    settings: Settings
    recognizer: Recognizer  # For `settings.model` and `settings.charset`.

    def apply_change(self, change: SettingsChange) -> AppState:
        """Return the new state, without saving it. Raises HccrError if the model or character set is unusable."""
        settings = replace(self.settings, **change)
        if settings.model != self.settings.model:
            settings = replace(settings, previous_model=self.settings.model)
        if "model" in change or "charset" in change:
            return AppState(settings, Recognizer(settings.model, settings.charset))
        return AppState(settings, self.recognizer)


def load_state() -> tuple[AppState, HccrError | None]:
    """Return the saved state. If the settings or their model cannot be loaded, return a fallback and the error."""
    settings, defaults = Settings(), Settings()
    try:
        settings = load_settings()
        return AppState(settings, Recognizer(settings.model, settings.charset)), None
    except HccrError as error:
        recognizer = Recognizer(BUNDLED_MODEL_DIRECTORY / f"{defaults.model}{MODEL_SUFFIX}")
        return AppState(replace(settings, model=defaults.model, charset=defaults.charset), recognizer), error


def save_change(change: SettingsChange) -> None:
    """Write only the fields in `change`, which preserves concurrent changes by other processes."""
    values = cast(dict[str, str | int | bool], dict(change))
    if "model" in change:
        activate_model(change["model"])
        del values["model"]
    if values:
        update_settings(**values)
