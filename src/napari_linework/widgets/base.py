"""What every dock shares: layer choosers, a status line, and work in the background."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from magicgui.widgets import ComboBox, Container, ProgressBar, PushButton
from napari.components import ViewerModel
from napari.layers import Layer
from napari.utils.notifications import notification_manager, show_error
from qtpy.compat import isalive
from qtpy.QtCore import QEvent, QObject, QTimer
from superqt.utils import create_worker

from napari_linework.layers import pairing
from napari_linework.layers.convert import holds
from napari_linework.layers.live import live, unwrapped
from napari_linework.layers.sections import show_sections
from napari_linework.stacks import Progress
from napari_linework.widgets.chooser import LayerChooser
from napari_linework.widgets.jobs import Job, Steps
from napari_linework.widgets.layout import column, line_up, plain_label, row
from napari_linework.widgets.plot_view import PlotView

T = TypeVar("T")

# What bad input raises. Anything else is a fault of ours, and keeps its traceback.
USER_ERRORS = (ValueError, TypeError, OSError, MemoryError)
PROGRESS_STEPS = 1000
#: A progress bar that only flashes up is a distraction.
PROGRESS_DELAY_MS = 250
#: Long enough for the viewer to draw, and to take up what the user did meanwhile.
TURN_MS = 10
#: napari's table writes into the features without a word, so they are looked at this often.
TYPING_MS = 400
MIN_WIDTH = 320
#: The name of the job that the progress bar and Cancel belong to.
RUN = "run"


class Dock(Container):
    """A form with a status line, whose slow work runs in the background.

    A subclass lays out its own widgets and ``self.footer``, and calls :meth:`start`.
    """

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(labels=False)
        self.viewer: ViewerModel = unwrapped(napari_viewer)
        self.min_width = MIN_WIDTH
        self.status = plain_label()
        # Never Qt's animated one: without a graphics card, its repainting doubles a run's time.
        self.progress = ProgressBar(max=PROGRESS_STEPS)
        self.progress.native.setTextVisible(False)
        self.cancel_button = PushButton(text="Cancel", tooltip="Stop, and keep what is finished.")
        self.cancel_button.clicked.connect(self.cancel)
        self._progress_row = row(self.progress, self.cancel_button)
        self._progress_row.visible = False
        self.footer = column(self._progress_row, self.status)
        self.pages: list[Container] = []
        """Those in tabs, whose forms are to line up like the dock's own."""
        self.is_closed = False
        self._jobs: dict[Hashable, Job] = {}
        self._timers: list[QTimer] = []
        self._subscriptions: dict[Hashable, list[tuple[Any, Callable[..., Any]]]] = {}
        self._steps: deque[Callable[[], Any]] = deque()
        self._retired: list[Layer] = []
        self._next_turn = self.timer(TURN_MS, self._take_step)
        self._show_progress = self.timer(PROGRESS_DELAY_MS, lambda: self._progress_row.show())
        self._watcher = _Watcher(self)
        events = self.viewer.layers.events
        pairing.watch(self.viewer)
        for event in (events.inserted, events.removed, events.reordered, events.renamed):
            self.listen(event, self.reset_choices)
        self.listen(events.removing, self._ready_canvas)
        self.listen(events.removed, self.timer(0, lambda: show_sections(self.viewer)))

    @property
    def busy(self) -> bool:
        """Whether a result is still to come."""
        waiting = any(timer.isActive() for timer in self._timers)
        is_drawing = any(plot.busy for plot in self.native.findChildren(PlotView))
        return bool(self._jobs) or waiting or is_drawing

    @property
    def is_running(self) -> bool:
        """Whether what was last begun with `start` is still under way."""
        return RUN in self._jobs

    def layer_chooser(
        self, accepts: Callable[[Layer], bool], *, nothing: str | None = None, **options: Any
    ) -> ComboBox:
        """A drop-down of the layers that pass a test. ``nothing`` names a choice of no layer."""
        chooser = LayerChooser(self.viewer, self.timer, accepts, nothing, **options)
        active = self.viewer.layers.selection.active
        if nothing is None and active is not None and active in chooser.choices:
            chooser.value = active
        return chooser

    def listen(self, event: Any, callback: Callable[..., Any] | QTimer) -> None:
        """On an event, call a function or start a timer, until the dock is closed."""
        self.listen_instead(object(), [event], callback)

    def listen_instead(self, name: Hashable, events: Iterable[Any], callback: Any) -> None:
        """The same for these events, in place of the earlier ones of this name."""
        for event, earlier in self._subscriptions.pop(name, ()):
            event.disconnect(earlier)
        act = (lambda: callback.start()) if isinstance(callback, QTimer) else callback
        for event in () if self.is_closed else events:
            event.connect(act)
            self._subscriptions.setdefault(name, []).append((event, act))

    def take_up_typing(self, layer: Callable[[], Layer | None]) -> None:
        """From now on, measure what is typed into the features of whichever layer this gives."""

        def look() -> None:
            if not self.is_closed and (lines := layer()) is not None and holds(lines):
                live(lines).catch_up()

        timer = QTimer(self.native)
        timer.timeout.connect(look)
        timer.start(TYPING_MS)

    def timer(self, milliseconds: int, action: Callable[[], Any]) -> QTimer:
        """A timer that acts once, this long after it was last started."""
        timer = QTimer(self.native)
        timer.setSingleShot(True)
        timer.setInterval(milliseconds)
        timer.timeout.connect(lambda: None if self.is_closed else self.attempt(action))
        self._timers.append(timer)
        return timer

    def soon(self, action: Callable[[], Any]) -> None:
        """Act once the viewer has had a turn. Adding or removing several layers would stall it."""
        self._steps.append(action)
        self._next_turn.start()

    def retire(self, layer: Layer | None) -> None:
        """Hide a layer now and remove it `soon`, for which napari takes a fifth of a second."""
        if layer is not None and layer in self.viewer.layers:
            layer.visible, layer.name = False, f"{layer.name} (replaced)"
            self._retired.append(layer)
            self.soon(self._remove_retired)

    def start(
        self, work: Callable[[], T], show: Callable[[T], str | None], run: Steps | None = None
    ) -> None:
        """Do `quietly` what the user waits for, with progress and Cancel, in place of the last.

        A ``run`` is gone through first. Cancel cuts it short, and ``work`` then gets what is
        finished from ``run.result()``.
        """
        self.progress.value = 0
        self._show_progress.start()
        self._begin(RUN, Job(work, show, run))

    def quietly(
        self, work: Callable[[], T], show: Callable[[T], str | None], name: str | None = None
    ) -> None:
        """Call ``work`` in the background, then ``show`` on its result, in the main thread.

        ``show`` may return a text for the status line. An earlier job of the same ``name`` that
        is still under way is dropped, and its result never shows.
        """
        self._begin(name or object(), Job(work, show, None))

    def write(self, path: str | Path, write: Callable[[], Any]) -> None:
        """Write a file in the background. It is finished even if the dock is closed."""
        self.quietly(write, lambda _: f"Saved {Path(path).name}.")

    def cancel(self) -> None:
        """Stop the run, and show the part of it that is finished."""
        if self.is_running and (run := self._jobs[RUN].run) is not None:
            run.cancel()
        elif self.is_running:
            self.drop()
            self.status.value = "Cancelled."

    def drop(self) -> None:
        """Stop the run, and show nothing of it."""
        if self.is_running:
            self._jobs.pop(RUN).drop()
            self._show_progress.stop()
            self._progress_row.visible = False

    def show_progress(self, progress: Progress) -> None:
        if progress.total > 1:
            self.status.value = f"{progress.done:,} of {progress.total:,} planes done"

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn bad input into a notification and a status line."""
        try:
            yield
        except USER_ERRORS as error:
            self.status.value = str(error)
            show_error(str(error))

    def attempt(self, action: Callable[[], Any]) -> None:
        with self.reporting():
            action()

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
        while self._retired:
            self._remove_retired()
        for name in list(self._subscriptions):
            self.listen_instead(name, [], None)

    def _take_step(self) -> None:
        if len(self._steps) > 1:
            self._next_turn.start()
        self._steps.popleft()()

    def _remove_retired(self) -> None:
        if (layer := self._retired.pop(0)) in self.viewer.layers:
            self.viewer.layers.remove(layer)

    def _ready_canvas(self) -> None:
        """napari sends its waiting OpenGL commands when it removes a layer, to whichever context
        is current. Unless that is the canvas's own they are lost, and Mesa's next draw crashes."""
        if window := getattr(self.viewer, "window", None):
            window._qt_viewer.canvas.native.makeCurrent()

    def _begin(self, name: Hashable, job: Job) -> None:
        if self.is_closed:
            return
        if name in self._jobs:
            self._jobs[name].drop()
        self._jobs[name] = job
        worker = create_worker(job.steps, _ignore_errors=True)
        worker.yielded.connect(lambda progress: self._on_progress(job, progress))
        worker.returned.connect(lambda outcome: self._on_done(name, job, *outcome))
        worker.warned.connect(lambda warning: notification_manager.receive_warning(*warning))
        worker.start()

    def _abandon_jobs(self) -> None:
        self.is_closed = True
        if self.is_running:
            self._jobs[RUN].drop()
        self._jobs.clear()  # The others finish, with no one to tell.

    def _check_window(self) -> None:
        # Not by the `destroyed` signal, which may come from the garbage collector in any thread.
        if not isalive(self.native):
            self._abandon_jobs()

    def _on_progress(self, job: Job, progress: Progress) -> None:
        self._check_window()
        if job is self._jobs.get(RUN):
            self.progress.value = round(progress.fraction * PROGRESS_STEPS)
            self.show_progress(progress)

    def _on_done(self, name: Hashable, job: Job, outcome: Any, error: Exception | None) -> None:
        self._check_window()
        if job is not self._jobs.get(name):
            return
        if name == RUN:
            self.drop()
        self._jobs.pop(name, None)
        with self.reporting():
            if error is not None:
                self.status.value = ""
                raise error
            if (text := job.show(outcome)) is not None:
                self.status.value = text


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
                line_up(page)
        return False
