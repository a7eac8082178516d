"""The Train tab: editing a recipe, selecting its data, and creating a run."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from ...errors import HccrError
from ...models.registry import list_installed_models
from ...runs.creation import RunRequest, create_run_with_snapshot, resolve_recipe
from ...runs.loading import check_inputs, list_bundled_recipes, load_recipe
from ..widgets.factories import (
    STRETCH,
    make_button,
    make_column,
    make_combo_box,
    make_form,
    make_label,
    make_panel,
    make_row,
    set_options,
)
from .library import SampleLibrary
from .recipe_form import RecipeForm
from .training_environment import TrainingEnvironmentPanel

# The recipe key that is shown beside each stage's check box.
_STAGE_KEYS = {
    "train": "train.steps",
    "gslre": "gslre.speed_up",
    "cra": "cra.tolerance",
    "adw": "adw.ratios",
    "share": "share.convolution_bits",
}


class TrainTab(QWidget):
    run_created = Signal(object)  # A Run that has not been started.

    def __init__(self, library: SampleLibrary) -> None:
        super().__init__()
        self._library = library
        self.form = RecipeForm(self)
        titles = {
            "personal": self.tr("Adapt a model to my handwriting"),
            "demo": self.tr("A one-minute demonstration"),
            "base": self.tr("The default model, from scratch"),
            "extended": self.tr("The model with traditional characters and letters"),
            "tiny": self.tr("The small model, from the default one"),
            "open": self.tr("From openly licensed data alone"),
        }
        names = dict.fromkeys([*titles, *list_bundled_recipes()])
        self.recipe_box = make_combo_box(self.tr("Recipe"), {name: titles.get(name, name) for name in names})
        self.root_list = QListWidget()
        self.start_model_box = make_combo_box(self.tr("Start from"), {})
        device_names = {"auto": self.tr("A GPU if there is one"), "cpu": "CPU", "cuda": "GPU"}
        self.device_box = make_combo_box(self.tr("Device"), device_names)
        self.stage_boxes = {
            "train": QCheckBox(self.tr("Train")),
            "gslre": QCheckBox(self.tr("GSLRE: make it faster")),
            "cra": QCheckBox(self.tr("CRA: find what can be pruned")),
            "adw": QCheckBox(self.tr("ADW: prune it")),
            "share": QCheckBox(self.tr("Share weights")),
        }
        self.environment = TrainingEnvironmentPanel()
        self.error_label = make_label(role="error", wrap=True)
        self.all_settings_button = make_button(self.tr("All settings"))
        self.start_button = make_button(self.tr("Start training"), self._create_run, "primary")
        self._build_layout()

        self.recipe_box.activated.connect(self._load_selected_recipe)
        library.loading_started.connect(self._validate_recipe)
        library.loaded.connect(self._populate_roots)
        for signal in (self.form.changed, *(box.toggled for box in self.stage_boxes.values())):
            signal.connect(self._enable_stage_editors)
        for signal in (
            self.form.changed,
            self.root_list.itemChanged,
            self.start_model_box.activated,
            self.device_box.activated,
            self.environment.installed,
            *(box.clicked for box in self.stage_boxes.values()),
        ):
            signal.connect(self._validate_recipe)
        self._populate_models()
        self._load_selected_recipe()

    def _build_layout(self) -> None:
        editors = dict(self.form.editors)
        self.root_list.setFixedHeight(96)
        self.root_list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.root_list.setSizeAdjustPolicy(QListWidget.SizeAdjustPolicy.AdjustToContents)
        main_form = make_form(
            (self.tr("Recipe"), self.recipe_box),
            (self.tr("Data"), self.root_list),
            (self.tr("Start from"), self.start_model_box),
            (self.tr("Device"), self.device_box),
            (self.tr("Name"), editors.pop("name")),
        )
        key_titles = {
            "train": self.tr("Steps"),
            "gslre": self.tr("Speed-up"),
            "cra": self.tr("Tolerance, points"),
            "adw": self.tr("Shares pruned"),
            "share": self.tr("Bits"),
        }
        stage_grid = QGridLayout()
        stage_grid.setVerticalSpacing(8)
        for row, (stage, box) in enumerate(self.stage_boxes.items()):
            editor = editors.pop(_STAGE_KEYS[stage])
            editor.setFixedWidth(96)
            stage_grid.addWidget(box, row, 0)
            stage_grid.addWidget(make_label(key_titles[stage], "muted"), row, 1, Qt.AlignmentFlag.AlignRight)
            stage_grid.addWidget(editor, row, 2)
        int8_box = editors.pop("export.int8")
        int8_box.setProperty("text", self.tr("int8: smaller and faster"))
        stage_grid.addWidget(int8_box, len(self.stage_boxes), 0)
        top_row = make_row(main_form, stage_grid)
        top_row.setSpacing(28)

        other_settings = QScrollArea(widgetResizable=True)
        other_settings.setFrameShape(QFrame.Shape.NoFrame)
        other_settings.setWidget(make_panel(make_form(*editors.items())))
        other_settings.hide()
        self.all_settings_button.setCheckable(True)
        self.all_settings_button.toggled.connect(other_settings.setVisible)
        action_row = make_row(self.environment, self.all_settings_button, self.start_button)
        action_row.setStretch(0, 1)
        layout = make_column(top_row, self.error_label, action_row, other_settings, STRETCH)
        layout.setStretchFactor(other_settings, 100)
        layout.setSpacing(14)
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self._populate_models()
        self._validate_recipe()

    def _enable_stage_editors(self) -> None:
        """Enable the editor of each checked stage, unless another key overrides its value."""
        values = self.form.get_values()
        is_overridden = {"gslre": bool(values["gslre.ranks"]), "share": bool(str(values["share.spacing"]).strip("0."))}
        for stage, box in self.stage_boxes.items():
            self.form.editors[_STAGE_KEYS[stage]].setEnabled(box.isChecked() and not is_overridden.get(stage))

    def _populate_models(self) -> None:
        set_options(self.start_model_box, {"": self.tr("Scratch")} | {name: name for name in list_installed_models()})

    def _populate_roots(self) -> None:
        self.root_list.clear()
        for root_index, name in self._library.get_root_names().items():
            item = QListWidgetItem(name)
            item.setCheckState(Qt.CheckState.Unchecked if root_index else Qt.CheckState.Checked)
            self.root_list.addItem(item)
        self._validate_recipe()

    def _load_selected_recipe(self) -> None:
        recipe = load_recipe(self.recipe_box.currentData())
        self.form.set_recipe(recipe)
        self.start_model_box.setCurrentIndex(max(self.start_model_box.findData(recipe.start), 0))
        for stage, box in self.stage_boxes.items():
            box.setChecked(stage in recipe.stages)
        self._enable_stage_editors()
        self._validate_recipe()

    def _make_request(self) -> RunRequest:
        overrides = self.form.get_values() | {
            "stages": [*(stage for stage, box in self.stage_boxes.items() if box.isChecked()), "export"],
            "start": self.start_model_box.currentData(),
            "device": self.device_box.currentData(),
        }
        rows = range(self.root_list.count())
        root_indices = [row for row in rows if self.root_list.item(row).checkState() == Qt.CheckState.Checked]
        return RunRequest(self.recipe_box.currentData(), overrides, root_indices)

    def _validate_recipe(self) -> None:
        error_message = ""
        try:
            recipe = resolve_recipe(self._make_request(), self._library.index)
            if self.isVisible():
                self.environment.estimate_duration(recipe)
            if recipe.data.lacks_handwriting:
                raise HccrError(self.tr("This recipe needs samples. Write some under Collect, or add data under Data."))
            check_inputs(recipe)
        except HccrError as error:
            error_message = str(error)
        self.error_label.setText(error_message)
        self.error_label.setVisible(bool(error_message))
        self.start_button.setEnabled(self.environment.can_train and not error_message and not self._library.is_loading)

    def _create_run(self) -> None:
        assert self._library.index is not None
        self.run_created.emit(create_run_with_snapshot(self._make_request(), self._library.index))
