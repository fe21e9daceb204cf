"""Progress, cancellation, and running tasks in threads, processes or a Dask cluster."""
