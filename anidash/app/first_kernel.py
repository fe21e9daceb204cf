"""The server's first kernel, whose process starts before there is a server to manage it.

Each of the two takes seconds to import its libraries, and this way the first visitor waits for
only one of them.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from jupyter_client.launcher import launch_kernel

KERNEL_OPTIONS = [
    "--HistoryManager.enabled=False",
    "--IPKernelApp.code_to_run=from anidash.app.launch import warm_up; warm_up()",
]


def kernel_environment(folder: str, opening: dict[str, Any]) -> dict[str, str]:
    """What every kernel gets. ``opening`` holds the arguments of `Source.open`, if any."""
    return {
        # Memory that one pool for each thread, and Arrow's own, would keep from other visitors.
        "MALLOC_ARENA_MAX": "1",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        **os.environ,
        # An empty IPython folder keeps the owner's start-up scripts out of visitors' kernels.
        "IPYTHONDIR": folder,
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
        "ANIDASH_OPENING": json.dumps(opening),
    }


def opening_table() -> dict[str, Any]:
    """In a kernel, the ``opening`` that its environment was made with."""
    return json.loads(os.environ.get("ANIDASH_OPENING", "{}"))


@dataclass(frozen=True)
class FirstKernel:
    kernel_id: str
    process: subprocess.Popen[bytes]

    @classmethod
    @contextmanager
    def begin(cls, folder: str, environment: dict[str, str]) -> Iterator[Self]:
        kernel_id = str(uuid.uuid4())
        # Where Jupyter will write the ports and keys of a kernel with this id.
        connection = Path(folder, f"kernel-{kernel_id}.json")
        command = [sys.executable, "-P", "-m", __name__, "-f", str(connection), *KERNEL_OPTIONS]
        process = launch_kernel(command, stdin=subprocess.PIPE, env=dict(environment))
        with process:
            try:
                yield cls(kernel_id, process)
            finally:
                process.kill()

    def release(self) -> None:
        """Tell the process that its connection file is there."""
        assert self.process.stdin is not None
        with suppress(OSError):
            os.write(self.process.stdin.fileno(), b"go")
        self.process.stdin.close()


def _stand_by() -> None:
    # Widgets are left out: they must be imported into a running kernel.
    for module in ("app.explore.exploration", "methods.running", "methods.ani"):
        import_module(f"anidash.{module}")
    from ipykernel.kernelapp import launch_new_instance

    from anidash.app.explore.exploration import opening

    if not opening_table():
        threading.Thread(target=opening, daemon=True).start()
    # If the server ends first, the pipe closes with nothing in it.
    if sys.stdin.read():
        launch_new_instance()


if __name__ == "__main__":
    _stand_by()
