"""The "Analyse folder" dock: run, review and compare, on the command's own output folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Lock
from typing import Any

import pandas as pd
from napari.components import ViewerModel
from qtpy.QtWidgets import QTabWidget

from napari_linework import batch
from napari_linework.stacks import Progress
from napari_linework.widgets.base import Dock
from napari_linework.widgets.folder_compare import ComparePage
from napari_linework.widgets.folder_form import RunPage
from napari_linework.widgets.folder_review import ReviewPage

#: Corrections come in bursts. Each is saved at once, but pooled only after a pause.
POOL_DELAY_MS = 1000
RUN, REVIEW, COMPARE = range(3)


class AnalyseFolder(Dock):
    """Find the lines of many images, correct them one by one, and compare their conditions."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.output: batch.Output | None = None
        self._writing = Lock()  # Our own jobs wait for each other; other programs are refused.
        self._pool_soon = self.timer(POOL_DELAY_MS, self.pool)
        self.form = RunPage(self)
        self.review = ReviewPage(self, self._pool_soon.start)
        self.compare = ComparePage(self)
        self.pages.append(self.form.widget)
        self.tabs = QTabWidget()
        for page, title in (self.form, "Run"), (self.review, "Review"), (self.compare, "Compare"):
            self.tabs.addTab(page.widget.native, title)
        self.native.layout().addWidget(self.tabs, 1)
        self.native.layout().addWidget(self.footer.native)
        self.form.run_button.clicked.connect(self.run)
        self.form.results.chosen.connect(self._open_if_done)
        self.tabs.currentChanged.connect(self._on_tab)
        self._use(None)

    def reset_choices(self, *_: Any) -> None:
        self.form.reset_choices()

    def run(self) -> None:
        """Work through the folder, as the form says."""
        if self.is_running:
            return
        with self.reporting():
            work, earlier = _FolderRun(self.form.plan(), self._writing), self.form.earlier
            self._use(None)
            self.form.earlier = earlier  # in case this run is refused
            self.form.log.clear()
            self.status.value = "Looking for images…"
            self._messages = work.messages
            self.start(work.result, partial(self._show_run, work), work)

    def open(self, folder: Path) -> None:
        """Take up the results in an output folder, be they of this dock or of the command."""
        with self.reporting():
            self._use(None)
            self._use(batch.Output.open(folder))
            self.status.value = "Opened the results of an earlier run."
            self.pool()

    def pool(self) -> None:
        """Bring the tables, the overlays and the comparison up to date with the corrections."""
        self._pool_soon.stop()
        if (output := self.output) is None:
            return

        def work() -> pd.DataFrame:
            with self._writing:
                return output.renewed()

        def show(pooled: pd.DataFrame) -> str | None:
            if output is self.output:
                self.compare.show(output, pooled)
            return " ".join(output.take_remarks()) or None

        self.quietly(work, show)

    def on_close(self) -> None:
        if not self.is_closed:
            self.review.bind_keys(False)
            with self.reporting():
                self._finish_corrections()
                self.review.use(None)  # What is corrected from now on would not be saved.
        super().on_close()

    def _finish_corrections(self) -> None:
        self.review.save()
        if self._pool_soon.isActive():
            self.pool()

    def _use(self, output: "batch.Output | None") -> None:
        self._finish_corrections()
        self.output = output
        self.review.use(output)
        self.form.continue_from(output.entries[0].recipe if output else None)
        self.compare.show(None, None)
        for tab in REVIEW, COMPARE:
            self.tabs.setTabEnabled(tab, output is not None)

    def _open_if_done(self, folder: Path) -> None:
        if not self.is_running:
            with self.reporting():
                self._use(None)
                if batch.Output.is_in(folder):
                    self.open(folder)

    def _on_tab(self, tab: int) -> None:
        with self.reporting():
            self._finish_corrections()
            if tab == REVIEW and self.review.lines is None:
                self.review.show(self.review.image.value)

    def show_progress(self, progress: Progress) -> None:
        self.status.value = f"{progress.done:,} of {progress.total:,} images done"
        self._log()

    def _log(self) -> None:
        while not self._messages.empty():
            self.form.log.appendPlainText(self._messages.get())

    def _show_run(self, work: "_FolderRun", done: "batch.Batch | None") -> str:
        self._log()
        if done is None or not done.done:
            return "Cancelled." if work.cancelled.is_set() else "No image could be analysed."
        self.form.overwrite.value = False
        done.output.entries = done.done
        self._use(done.output)
        self.pool()
        text = f"{len(done.done):,} of {len(done.sources):,} images done."
        if done.failures:
            return f"{text} {len(done.failures):,} failed: see the list above."
        if not done.remarks:
            self.tabs.setCurrentIndex(REVIEW)
        return text


class _FolderRun:
    """A batch as a dock's run. Even finding the images can be slow, so that is a part of it."""

    def __init__(self, make: Any, writing: Any) -> None:
        self.messages: SimpleQueue[str] = SimpleQueue()
        self.cancelled = Event()
        self._make, self._writing = make, writing
        self._batch: batch.Batch | None = None

    def cancel(self) -> None:
        self.cancelled.set()

    def result(self) -> "batch.Batch | None":
        return self._batch

    def __iter__(self) -> Iterator[Progress]:
        with self._writing:
            self._batch = work = self._make()
            try:
                for event in work.run():
                    if self.cancelled.is_set():
                        work.cancel()
                    if isinstance(event, batch.Tick):
                        total = len(work.sources)
                        yield Progress(int(event.images), total, event.images / total)
                    elif event.failed:
                        self.messages.put(f"Failed: {event.text}")
                    else:
                        brief = [row for row in event.text.splitlines() if row == row.lstrip()]
                        self.messages.put(f"{event.source.name}: {'; '.join(brief)}")
            except batch.OtherResultsError as error:
                raise ValueError(
                    f"{error}. Choose another folder for the results, or tick Replace."
                ) from None
            for remark in work.remarks:
                self.messages.put(remark)
