# For the version matrix.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mysql-server=9.6.0
