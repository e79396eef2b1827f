dependencies:
  - clang=22.1  # for its headers
  - clang-format=22.1
  - clang-tools=22.1
  - ruff=0.16
  - shellcheck=0.11
