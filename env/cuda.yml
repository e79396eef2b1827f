dependencies:
  - libtorch=2.10=cuda130*
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - nccl
  - libcurand-dev  # clang-tidy needs its headers to read CUDA files
