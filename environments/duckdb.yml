# The DuckDB program that the benchmarks compare with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - duckdb-cli=1.5.1
