"""The server's kernels: one for each visitor, and a spare that is ready for the next."""

import asyncio
import sys
from datetime import UTC, datetime
from typing import Any

import traitlets
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.provisioning import LocalProvisioner
from jupyter_server.services.kernels.kernelmanager import (
    AsyncMappingKernelManager,
    ServerKernelManager,
)
from jupyter_server.utils import ApiPath

from anidash.app.first_kernel import KERNEL_OPTIONS, FirstKernel


class ThisPython(KernelSpecManager):
    """Offers only the running Python. A user's own "python3" kernel may not have anidash."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(
            argv=launch + KERNEL_OPTIONS,
            display_name="Python 3",
            language="python",
            metadata={"supported_encryption": ["curve"]},
        )

    def get_all_specs(self) -> dict[str, Any]:
        return {"python3": {"resource_dir": "", "spec": self.get_kernel_spec("python3").to_dict()}}


class Kernel(ServerKernelManager):
    """Launches its process as usual, unless it is handed one that has begun already."""

    async def _async_launch_kernel(
        self, kernel_cmd: list[str], begun: FirstKernel | None = None, **options: Any
    ) -> None:
        if begun is None:
            return await super()._async_launch_kernel(kernel_cmd, **options)
        assert isinstance(self.provisioner, LocalProvisioner)
        self.provisioner.process, self.provisioner.pid = begun.process, begun.process.pid
        return begun.release()

    # The name by which jupyter-client 7 calls it.
    _launch_kernel = _async_launch_kernel  # type: ignore[assignment]


class Kernels(AsyncMappingKernelManager):
    """Hands each visitor a kernel that no one has used, and ends those that are left behind.

    Voilà's own pool would run the notebook ahead of time, before the visitor's address is known.
    The spare here does its imports and the opening screen's fit.
    """

    environment = traitlets.Dict().tag(config=True)
    # Long enough for a visitor's first fit to have the cores to itself.
    refill_seconds = traitlets.Float(5).tag(config=True)
    # For a tab that could not say goodbye: a crash, or a lost network.
    abandoned_seconds = traitlets.Float(300).tag(config=True)

    _spare: str | None = None
    _refill: asyncio.Task[None] | None = None

    @traitlets.default("kernel_manager_class")
    def _default_kernel_manager_class(self) -> str:
        return f"{__name__}.Kernel"

    async def adopt(self, first: FirstKernel) -> None:
        self._spare = await self._launch(kernel_id=first.kernel_id, begun=first)

    def _keep_a_spare(self) -> None:
        async def refill() -> None:
            await asyncio.sleep(self.refill_seconds)
            self._spare = await self._launch()

        if self._refill is None or self._refill.done():
            self._refill = asyncio.create_task(refill())

    async def start_kernel(self, **_request: Any) -> str:  # type: ignore[override]
        kernel_id, self._spare = self._spare, None
        self._keep_a_spare()
        if kernel_id is None or kernel_id not in self or not await self.is_alive(kernel_id):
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
        # One that has just died is gone by its turn, which must not spare the others.
        endings = [
            self.shutdown_kernel(kernel_id, now=True) for kernel_id in self.list_kernel_ids()
        ]
        await asyncio.gather(*endings, return_exceptions=True)

    async def _launch(self, **options: Any) -> str:
        return await super().start_kernel(
            kernel_name="python3", path=ApiPath(""), env=dict(self.environment), **options
        )
