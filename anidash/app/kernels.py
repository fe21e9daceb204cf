"""The server's kernels: one for each visitor, and a spare that has done its imports."""

import asyncio
import os
import sys
from datetime import UTC, datetime
from typing import Any

import traitlets
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from jupyter_server.utils import ApiPath

WARM_UP = "from anidash.app.launch import warm_up; warm_up()"


class ThisPython(KernelSpecManager):
    """Offers only the running Python. A user's own "python3" kernel may not have anidash."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        options = ["--HistoryManager.enabled=False", f"--IPKernelApp.code_to_run={WARM_UP}"]
        return KernelSpec(
            argv=launch + options,
            display_name="Python 3",
            language="python",
            metadata={"supported_encryption": ["curve"]},
        )

    def get_all_specs(self) -> dict[str, Any]:
        return {"python3": {"resource_dir": "", "spec": self.get_kernel_spec("python3").to_dict()}}


class Kernels(AsyncMappingKernelManager):
    """Hands each visitor a kernel that no one has used, and ends those that are left behind.

    Voilà's own pool would run the notebook ahead of time, and so train for visitors who never
    come. The spare here holds no result.
    """

    environment = traitlets.Dict().tag(config=True)
    # Long enough for a visitor's first fit to have the cores to itself.
    refill_seconds = traitlets.Float(5).tag(config=True)
    # For a tab that could not say goodbye: a crash, or a lost network.
    abandoned_seconds = traitlets.Float(300).tag(config=True)

    _spare: str | None = None
    _refill: asyncio.Task[None] | None = None

    def keep_a_spare(self, delay: float = 0) -> None:
        async def refill() -> None:
            await asyncio.sleep(delay)
            self._spare = await self._launch()

        if self._refill is None or self._refill.done():
            self._refill = asyncio.create_task(refill())

    async def start_kernel(self, **_request: Any) -> str:  # type: ignore[override]
        kernel_id, self._spare = self._spare, None
        self.keep_a_spare(self.refill_seconds)
        if kernel_id is None or kernel_id not in self:
            return await self._launch()
        self.get_kernel(kernel_id).last_activity = datetime.now(UTC)  # type: ignore[attr-defined]
        return kernel_id

    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        if kernel_id == self._spare:
            return
        last_activity = getattr(self.get_kernel(kernel_id), "last_activity", datetime.now(UTC))
        quiet = (datetime.now(UTC) - last_activity).total_seconds()
        if quiet > self.abandoned_seconds and not self.kernel_model(kernel_id)["connections"]:
            await self.shutdown_kernel(kernel_id, now=True)
        else:
            await super().cull_kernel_if_idle(kernel_id)

    async def close(self) -> None:
        if self._refill is not None:
            self._refill.cancel()
        await self.shutdown_all(now=True)

    async def _launch(self) -> str:
        # An empty IPython folder keeps the owner's start-up scripts out of visitors' kernels.
        private = {"IPYTHONDIR": self.connection_dir}
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        environment = {**os.environ, **private, **one_thread, **self.environment}
        return await super().start_kernel(kernel_name="python3", path=ApiPath(""), env=environment)
