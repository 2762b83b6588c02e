"""Dask set-up and transport. It knows nothing of graphs, and only `connection` and `actors` need Dask."""
