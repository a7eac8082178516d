"""The main window, which owns the application state and the pages."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QLibraryInfo, QLocale, QSettings, Qt, QTimer, QTranslator
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QApplication, QBoxLayout, QMainWindow

from ..errors import HccrError, format_error
from ..resources import RESOURCE_DIRECTORY
from ..storage.paths import get_data_directory
from .about import AboutDialog
from .batch.page import BatchPage
from .header import Header
from .state import SettingsChange, load_state, save_change
from .theme import apply_theme
from .widgets.factories import add_shortcut, make_column, make_panel
from .widgets.notice import Notice
from .write.page import WritePage

if TYPE_CHECKING:
    from .admin.page import AdminPage

WRITE, BATCH, ADMIN = range(3)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._translators = (QTranslator(self), QTranslator(self))
        self._geometry_store = QSettings(str(get_data_directory() / "window.ini"), QSettings.Format.IniFormat)
        self._normal_geometry = QByteArray()  # To restore when compact mode ends.
        self._admin: AdminPage | None = None
        self.state, load_error = load_state()
        self.setWindowTitle("HCCR Desktop")
        self.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icons" / "app.svg")))
        self._apply_theme()
        self._build_pages()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        for page_index in (WRITE, BATCH, ADMIN):
            add_shortcut(self, f"Ctrl+{page_index + 1}", partial(self.select_page, page_index))
        self.resize(1080, 700)
        saved_geometry = self._geometry_store.value("geometry")
        if isinstance(saved_geometry, QByteArray):
            self.restoreGeometry(saved_geometry)
        if load_error:
            self.notice.show_message(str(load_error))

    def closeEvent(self, event: QCloseEvent) -> None:
        is_compact = self.write.compact_button.isChecked()
        self._geometry_store.setValue("geometry", self._normal_geometry if is_compact else self.saveGeometry())
        self._geometry_store.sync()
        self._shutdown_pages()

    def select_page(self, page_index: int) -> None:
        if page_index != WRITE:  # Compact mode hides the header, so another page would have no way back.
            self.write.compact_button.setChecked(False)
        self.header.tabs.setCurrentIndex(page_index)

    @property
    def admin(self) -> AdminPage:
        """Created on first use, because its imports would slow down every launch."""
        if self._admin is None:
            from .admin.page import AdminPage

            self._admin = AdminPage(self.state)
            self._admin.hide()
            self._admin.models.change_requested.connect(self._change_settings)
            self._admin.models.models_changed.connect(lambda: self.header.set_state(self.state))
            self._page_layout.addWidget(self._admin, 1)
        return self._admin

    def _shutdown_pages(self) -> None:
        self.batch.shutdown()
        if self._admin:
            self._admin.shutdown()

    def _build_pages(self) -> None:
        """Widgets translate their texts on construction, so a language change calls this again."""
        self._install_translators()
        self.header = Header(self.state)
        self.notice = Notice()
        self.write = WritePage(self.state)
        self.batch = BatchPage(self.state)
        self._admin = None
        layout = make_column(self.header, self.notice, self.write, self.batch)
        layout.setContentsMargins(16, 10, 16, 14)
        layout.setSpacing(12)
        for page in (self.write, self.batch):
            layout.setStretchFactor(page, 1)
        self._page_layout: QBoxLayout = layout
        self.setCentralWidget(make_panel(layout))
        self.header.tabs.currentChanged.connect(self._show_page)
        self.header.change_requested.connect(self._change_settings)
        self.header.about_requested.connect(self._show_about)
        self.write.compact_button.toggled.connect(self._set_compact)
        self.write.batch_requested.connect(self._start_batch)
        self._show_page(WRITE)

    def _rebuild_pages(self) -> None:
        text, strokes = self.write.text_field.text(), self.write.canvas.strokes
        page_index = self.header.tabs.currentIndex()
        self._shutdown_pages()
        self._build_pages()
        self.write.text_field.setText(text)
        self.write.canvas.set_strokes(strokes)
        self.select_page(page_index)

    def _install_translators(self) -> None:
        language = self.state.settings.language
        if language == "system":
            language = QLocale.system().uiLanguages()[0]
        app_translator, qt_translator = self._translators
        app_translator.load(str(RESOURCE_DIRECTORY / "translations" / "zh_CN.qm"))
        qt_translator.load("qtbase_zh_CN", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath))
        for translator in self._translators:
            QApplication.removeTranslator(translator)
            if language.startswith("zh"):
                QApplication.installTranslator(translator)

    def _apply_theme(self) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        apply_theme(application, self.state.settings.theme)

    def _show_page(self, page_index: int) -> None:
        current_page = self.admin if page_index == ADMIN else (self.write, self.batch)[page_index]
        for page in (self.write, self.batch, self._admin):
            if page is not None and page is not current_page:
                page.hide()
        current_page.show()
        if not self.header.tabs.hasFocus():
            current_page.setFocus()

    def _change_settings(self, change: SettingsChange) -> None:
        """Apply and save `change`. If saving fails, show the error and keep the change in memory."""
        try:
            self.state = self.state.apply_change(change)
            save_change(change)
        except (HccrError, OSError) as error:
            self.notice.show_message(format_error(error))
        for widget in (self.header, self.write, self.batch, self._admin):
            if widget is not None:
                widget.set_state(self.state)
        if "theme" in change:
            self._apply_theme()
            self.batch.review.results.reload_rows()
        if "language" in change:
            # Deferred, because rebuilding deletes the menu whose signal is being handled.
            QTimer.singleShot(0, self, self._rebuild_pages)

    def _start_batch(self, paths: list[str], as_sheets: bool) -> None:
        self.write.compact_button.setChecked(False)
        self.select_page(BATCH)
        self.batch.start_batch(paths, as_sheets)

    def _set_compact(self, compact: bool) -> None:
        if compact:
            self._normal_geometry = self.saveGeometry()
        self.header.setVisible(not compact)
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint, compact)
        self.showNormal()
        if compact:
            # Deferred, because the layout's minimum size shrinks only after Qt has processed the hide events.
            QTimer.singleShot(0, self, lambda: self.resize(340, 600))
        else:
            self.restoreGeometry(self._normal_geometry)
        self.write.setFocus()

    def _show_about(self) -> None:
        AboutDialog(self, self.state.recognizer).open()
