# The server that the demo, the tests and the benchmarks start.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mysql-server=8.4.2
  - mysql-client=8.4.2
