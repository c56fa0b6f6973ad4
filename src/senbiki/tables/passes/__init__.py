"""Making passes over the rows: chunks in memory, streams of partitions, and Dask's workers."""
