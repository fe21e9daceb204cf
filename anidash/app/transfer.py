"""Files in and out. Neither direction touches the server's disk."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from anidash.app.assets import asset
from anidash.app.panels import mark
from anidash.app.worker import Worker
from anidash.errors import InputError

MAX_UPLOAD_BYTES = 100 * 2**20
TOO_LARGE = (
    "That file is over the 100 MB limit for uploads; "
    "save it as Parquet, or open it with `anidash serve FILE`."
)


class Upload(anywidget.AnyWidget):
    """A place to drop or choose a file, which calls ``receive(name, content)``.

    The file comes in chunks, each after the last was acknowledged: Jupyter closes the connection
    on a message of over 10 MB, which is how ipywidgets' FileUpload loses a file. While ``name`` is
    that of an upload, leaving the page asks first.
    """

    _esm = asset("dom.js", "upload.js")

    limit = traitlets.Int(MAX_UPLOAD_BYTES, read_only=True).tag(sync=True)
    name = traitlets.Unicode().tag(sync=True)

    def __init__(self, receive: Callable[[str, bytes], None], worker: Worker) -> None:
        super().__init__()
        self._receive, self._worker = receive, worker
        self._content = bytearray()
        self._received: set[str] = set()
        self.on_msg(self._take)
        self.observe(self._mark, "name")

    def _mark(self, _change: object = None) -> None:
        mark(self, "unsaved", self.name in self._received)

    def _take(self, _widget: object, message: Any, buffers: list[memoryview]) -> None:
        more = False
        with self._worker.guard():
            more = self._add(message["name"], message["size"], message["offset"], b"".join(buffers))
        if not more:
            self._content = bytearray()
        self.send({"upload": message.get("upload"), "more": more})

    def _add(self, name: str, size: int, offset: int, chunk: bytes) -> bool:
        if max(size, offset + len(chunk)) > MAX_UPLOAD_BYTES:
            raise InputError(TOO_LARGE)
        if offset == 0:
            self._content = bytearray()
        if offset != len(self._content) or offset + len(chunk) > size or (size and not chunk):
            raise InputError("Part of the file was lost on the way; choose it again.")
        self._content += chunk
        if len(self._content) < size:
            return True
        self._received.add(str(name))
        self._mark()
        self._receive(str(name), bytes(self._content))
        return False


class Download(anywidget.AnyWidget):
    """A button that saves a file, which is made only when it is asked for.

    If ``version()`` changes while the file is made, the file is out of date and is not sent.
    """

    _esm = asset("dom.js", "download.js")

    label = traitlets.Unicode().tag(sync=True)
    busy = traitlets.Bool().tag(sync=True)
    disabled = traitlets.Bool().tag(sync=True)

    def __init__(
        self,
        label: str,
        file_name: str,
        produce: Callable[[], bytes],
        version: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(label=label)
        # Its own worker, so that a download neither waits for a fit nor cancels one.
        self.worker = Worker()
        traitlets.dlink((self.worker, "progress"), (self, "busy"), bool)

        def make(_job: object) -> tuple[object, bytes]:
            return version(), produce()

        def deliver(made: tuple[object, bytes]) -> None:
            if made[0] != version():
                raise InputError(f"The result changed while {file_name} was made; ask again.")
            self.send({"name": file_name}, [made[1]])

        self.on_msg(lambda *_message: self.worker.submit(f"Preparing {file_name}", make, deliver))
