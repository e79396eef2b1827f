# The compiler and libFuzzer, for scripts/fuzz.
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
