# What a full build adds to core.yml. cpu.yml or cuda.yml adds LibTorch.
dependencies:
  - ffmpeg>=8,<10  # the CUDA build of LibTorch holds it to 8
  - highfive=3.3
  - yaml-cpp=0.8
  - libprotobuf  # LibTorch pins its version
  - mpich=5
  - gtest=1.17  # RapidCheck pins its version
  - rapidcheck=2023.4.13
  - benchmark=1.9
