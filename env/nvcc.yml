# NVIDIA's own packages, since conda-forge's nvcc does not take GCC 16.
dependencies:
  - python=3.13
  - pip
  - pip:
      - nvidia-cuda-nvcc==13.5.*
      - nvidia-cuda-runtime==13.5.*
      - nvidia-cuda-cccl
