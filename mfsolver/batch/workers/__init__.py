"""Where tasks run: local processes, or anything with ``submit``, such as a Dask client."""

from mfsolver.batch.workers.local import local_workers
from mfsolver.batch.workers.protocol import Worker
from mfsolver.batch.workers.remote import remote_workers
from mfsolver.batch.workers.turns import as_finished

__all__ = ["Worker", "as_finished", "local_workers", "remote_workers"]
