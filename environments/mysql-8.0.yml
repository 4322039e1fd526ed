# For the version matrix.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mysql-server=8.0.33
