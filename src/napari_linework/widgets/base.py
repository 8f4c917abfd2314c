"""What every dock shares: layer choosers, a status line, and work in the background."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from magicgui.widgets import CheckBox, ComboBox, Container, Label, ProgressBar, PushButton
from magicgui.widgets.bases import ButtonWidget
from napari.components import ViewerModel
from napari.layers import Layer
from napari.utils.notifications import notification_manager, show_error
from qtpy.compat import isalive
from qtpy.QtCore import QEvent, QObject, Qt, QTimer
from qtpy.QtWidgets import QLabel, QSizePolicy
from superqt.utils import create_worker

from napari_linework.layers import pairing
from napari_linework.layers.live import unwrapped
from napari_linework.layers.sections import show_sections
from napari_linework.stacks import Progress
from napari_linework.widgets.chooser import LayerChooser
from napari_linework.widgets.jobs import Failure, Job, Steps

T = TypeVar("T")

# What bad input raises. Anything else is a fault of ours, and keeps its traceback.
USER_ERRORS = (ValueError, TypeError, OSError, MemoryError)
PROGRESS_STEPS = 1000
#: A progress bar that only flashes up is a distraction.
PROGRESS_DELAY_MS = 250
#: Seconds for the viewer to draw a large new layer, and to take up what the user did meanwhile.
TURN = 0.4
MIN_WIDTH = 320
LABEL_PADDING = 10


class Dock(Container):
    """A form with a status line, whose slow work runs in the background.

    A subclass lays out its own widgets and ``self.footer``, and calls :meth:`start`.
    """

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(labels=False)
        self.viewer: ViewerModel = unwrapped(napari_viewer)
        self.min_width = MIN_WIDTH
        self.status = plain_label()
        self.progress = ProgressBar(max=PROGRESS_STEPS)
        self.cancel_button = PushButton(text="Cancel", tooltip="Stop, and keep what is finished.")
        self.cancel_button.clicked.connect(self.cancel)
        self._progress_row = row(self.progress, self.cancel_button)
        self._progress_row.visible = False
        self.footer = column(self._progress_row, self.status)
        self.pages: list[Container] = []
        """Those in tabs, whose forms are to line up like the dock's own."""
        self._job: Job | None = None
        self._kept: set[Job] = set()
        self._timers: list[QTimer] = []
        self._subscriptions: list[tuple[Any, Callable[..., None]]] = []
        self._show_progress = self.timer(PROGRESS_DELAY_MS, lambda: self._progress_row.show())
        self._watcher = _Watcher(self)
        events = self.viewer.layers.events
        pairing.watch(self.viewer)
        for event in (events.inserted, events.removed, events.reordered, events.renamed):
            self.listen(event, self.reset_choices)
        self.listen(events.removing, self._ready_canvas)
        tidy = self.timer(0, lambda: show_sections(self.viewer))
        self.listen(events.removed, lambda: tidy.start())

    @property
    def busy(self) -> bool:
        """Whether a result is still to come."""
        waiting = any(timer.isActive() for timer in self._timers)
        return self._job is not None or bool(self._kept) or waiting

    def layer_chooser(
        self, accepts: Callable[[Layer], bool], *, nothing: str | None = None, **options: Any
    ) -> ComboBox:
        """A drop-down of the layers that pass a test. ``nothing`` names a choice of no layer."""

        chooser = LayerChooser(self.viewer, self.timer, accepts, nothing, **options)
        active = self.viewer.layers.selection.active
        if nothing is None and active is not None and active in chooser.choices:
            chooser.value = active
        return chooser

    def listen(self, event: Any, callback: Callable[..., None]) -> None:
        """Follow an event of the viewer until the dock is closed."""
        event.connect(callback)
        self._subscriptions.append((event, callback))

    def timer(self, milliseconds: int, action: Callable[[], Any]) -> QTimer:
        """A timer that acts once, this long after it was last started."""
        timer = QTimer(self.native)
        timer.setSingleShot(True)
        timer.setInterval(milliseconds)
        timer.timeout.connect(action)
        self._timers.append(timer)
        return timer

    def soon(self, action: Callable[[], Any], turn: float = TURN) -> None:
        """Act in the main thread, once the viewer has had a turn of so many seconds."""
        self.start(lambda: time.sleep(turn), lambda _: action() or self.status.value, keep=True)

    def start(
        self,
        work: Callable[[], T],
        show: Callable[[T], str],
        run: Steps | None = None,
        *,
        keep: bool = False,
    ) -> None:
        """Call ``work`` in the background, then ``show`` on its result, in the main thread.

        ``show`` returns the text for the status line. A ``run`` is gone through first, with
        progress; Cancel cuts it short, and ``work`` then gets what is finished from
        ``run.result()``. A job that is still under way is dropped, and its result never shows,
        unless it was started with ``keep``, as a save is. Such a job drops no other.
        """
        job = Job(work, show, run)
        if keep:
            self._kept.add(job)
        else:
            self.drop()
            self._job = job
            self.progress.max = 0  # no figure yet
            self._show_progress.start()
        worker = create_worker(job.steps, _ignore_errors=True)
        worker.yielded.connect(lambda progress: self._on_progress(job, progress))
        worker.returned.connect(lambda outcome: self._on_done(job, outcome))
        worker.warned.connect(lambda warning: notification_manager.receive_warning(*warning))
        worker.start()

    def cancel(self) -> None:
        """Stop the job, and show the part of it that is finished."""
        if self._job is not None and self._job.run is not None:
            self._job.run.cancel()
        elif self._job is not None:
            self.drop()
            self.status.value = "Cancelled."

    def drop(self) -> None:
        """Stop the job, and show nothing of it."""
        if self._job is not None:
            self._job.drop()
            self._job = None
            self._show_progress.stop()
            self._progress_row.visible = False

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn bad input into a notification and a status line."""
        try:
            yield
        except USER_ERRORS as error:
            self.status.value = str(error)
            show_error(str(error))

    def open_dock(self, name: str, plugin: str = "napari-linework") -> Any:
        """Open another dock, or bring it to the front."""
        dock, _ = self.viewer.window.add_plugin_dock_widget(plugin, name, tabify=True)
        dock.show()
        dock.raise_()
        return dock

    def on_close(self) -> None:
        """Let go of the viewer, since the dock was closed."""
        self._abandon_jobs()
        for timer in self._timers:
            timer.stop()
        for event, callback in self._subscriptions:
            event.disconnect(callback)
        self._subscriptions.clear()

    def _ready_canvas(self) -> None:
        """napari sends its waiting OpenGL commands when it removes a layer, to whichever context
        is current. Unless that is the canvas's own they are lost, and Mesa's next draw crashes."""
        if window := getattr(self.viewer, "window", None):
            window._qt_viewer.canvas.native.makeCurrent()

    def _abandon_jobs(self) -> None:
        if self._job is not None:
            self._job.drop()
        self._job = None
        self._kept.clear()  # They finish, with no one to tell.

    def _check_window(self) -> None:
        # Not by the `destroyed` signal, which may come from the garbage collector in any thread.
        if not isalive(self.native):
            self._abandon_jobs()

    def _on_progress(self, job: Job, progress: Progress) -> None:
        self._check_window()
        if job is self._job:
            # A single plane has no steps to count, unless it goes in tiles.
            self.progress.max = PROGRESS_STEPS if progress.fraction > 0 else 0
            self.progress.value = round(progress.fraction * PROGRESS_STEPS)
            if progress.total > 1:
                self.status.value = f"{progress.done:,} of {progress.total:,} planes done"

    def _on_done(self, job: Job, outcome: Any) -> None:
        self._check_window()
        if job is self._job:
            self.drop()
        elif job in self._kept:
            self._kept.remove(job)
        else:
            return
        with self.reporting():
            if isinstance(outcome, Failure):
                self.status.value = ""
                raise outcome.error
            self.status.value = job.show(outcome)


class _Watcher(QObject):
    """napari closes a dock by taking the form out of it, and says so in no other way."""

    def __init__(self, dock: Dock) -> None:
        super().__init__(dock.native)
        self._dock = dock
        dock.native.installEventFilter(self)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        taken_out = event.type() == QEvent.Type.ParentChange and watched.parent() is None
        if taken_out or event.type() == QEvent.Type.Close:
            self._dock.on_close()
        elif event.type() == QEvent.Type.Show:
            for page in self._dock, *self._dock.pages:
                _line_up(page)
        return False


def _line_up(dock: Container) -> None:
    """magicgui gives a form's labels one width, but measures them without napari's font."""
    forms = [part for part in dock if isinstance(part, Container) and part.labels]
    forms += [part.form for part in dock if isinstance(part, More)]
    labels = [
        widget.native.parent().findChild(QLabel)
        for form in forms
        for widget in form
        if not isinstance(widget, ButtonWidget)
    ]
    width = max(
        (label.fontMetrics().horizontalAdvance(label.text()) for label in labels), default=0
    )
    for label in labels:
        label.setMinimumWidth(width + LABEL_PADDING)


class More(Container):
    """Labelled widgets that a first-time user does not need, folded away under a title."""

    def __init__(self, *widgets: Any, title: str = "More settings") -> None:
        super().__init__(labels=False)
        self.margins = (0, 0, 0, 0)
        self.form = column(*widgets, labels=True)
        self.toggle = CheckBox(text=title)
        self.extend([self.toggle, self.form])
        self.form.visible = False
        self.toggle.changed.connect(lambda shown: self.form.native.setVisible(shown))


def plain_label(text: str = "") -> Label:
    """A label that wraps, can be copied from, and never reads a layer's name as HTML."""
    label = Label(value=text)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.native.setWordWrap(True)
    label.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def row(*widgets: Any, **options: Any) -> Container:
    """Widgets side by side."""
    return column(*widgets, layout="horizontal", **options)


def column(*widgets: Any, labels: bool = False, **options: Any) -> Container:
    """Widgets one above another, without margins."""
    container = Container(labels=labels, **options)
    container.extend(widgets)  # Unlike the constructor, this lines up the labels.
    container.margins = (0, 0, 0, 0)
    return container
