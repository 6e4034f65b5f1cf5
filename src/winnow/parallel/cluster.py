"""Finding or starting a cluster."""

import contextlib
import logging
import signal
import warnings
from collections.abc import Iterator
from typing import Any

from winnow.errors import LimitError, SettingError, import_extra, whole

_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    # Dask's own threshold hands every temporary array back to the system, to be faulted in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextlib.contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    """A client of new processes with one thread each, as Dask also gives BLAS. Every port is bound to loopback."""
    distributed, dask = import_extra("distributed", "dask"), import_extra("dask", "dask")
    with (
        dask.config.set(_SETTINGS),
        distributed.LocalCluster(
            n_workers=whole("workers", workers),
            threads_per_worker=1,
            processes=True,
            host=_LOOPBACK,
            dashboard_address=None,  # The workers' HTTP servers follow `host`. The scheduler's needs its own address.
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,  # A task's error is raised in the client.
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.run(_ignore_ctrl_c)
        yield client


def _ignore_ctrl_c() -> None:
    """A terminal signals the workers too, but it is for the coordinator to stop them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextlib.contextmanager
def connected(client: Any = None, workers: int | None = None) -> Iterator[Any]:
    """A new local cluster of `workers`, or else `client`, which may be an address, or else Dask's current client."""
    distributed = import_extra("distributed", "dask")
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        # What goes through the scheduler can be sent again when a worker dies. What is scattered cannot.
        warnings.filterwarnings("ignore", "Sending large graph")
        if workers is not None:
            client = stack.enter_context(local_cluster(workers))
        elif isinstance(client, str):
            try:
                client = stack.enter_context(distributed.Client(client, set_as_default=False))
            except ValueError as error:
                raise SettingError(f"{client!r} is not a scheduler's address, such as tcp://host:8786.") from error
        elif client is None:
            try:
                client = distributed.get_client()
            except ValueError:
                raise SettingError("There is no Dask client. Start one, or give `client` or `workers`.") from None
        try:
            yield client
        except distributed.KilledWorker as error:
            raise LimitError("Several workers died on the same rows. They may need more memory.") from error


def threads_of(client: Any) -> list[str]:
    """The address of each worker, once for each of its threads."""
    client.wait_for_workers(1)
    threads = sorted(client.nthreads().items())
    return [address for turn in range(max(n for _, n in threads)) for address, n in threads if turn < n]


def shared(client: Any, value: Any, **placing: Any) -> Any:
    """A future of a value, which is sent once however many tasks use it."""
    return client.submit(_Constant(value), pure=False, **placing)


def future_of(client: Any, partition: Any, **placing: Any) -> Any:
    """A future of a partition, which may be lazy."""
    return client.compute(partition, **placing) if hasattr(partition, "dask") else shared(client, partition, **placing)


class _Constant:
    """Keeps Dask from searching the value for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value
