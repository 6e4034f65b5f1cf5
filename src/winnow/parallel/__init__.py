"""Learning from partitions on a Dask cluster. `winnow.dask` and the command line share it."""
