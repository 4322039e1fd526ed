# npm, which fetches DuckDB's header on a machine that has none.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=22.22.3
