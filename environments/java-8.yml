# Runs the old Hadoop and Hive servers that do not start on a newer Java.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=8.0.472
