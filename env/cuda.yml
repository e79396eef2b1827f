dependencies:
  - libtorch=2.10=cuda130*
  - cuda-version=13.0
  - nccl
