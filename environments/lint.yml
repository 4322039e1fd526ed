# Formatters and linters.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
