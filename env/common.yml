# What every build needs. cpu.yml or cuda.yml adds LibTorch to it.
dependencies:
  - cxx-compiler=1.11  # g++ 14 on Linux
  - cmake=4
  - ninja=1.13
  - pkg-config=0.29
  - libhwy=1.4
  - libsndfile=1.2.2
  - mpg123>=1.32,<1.34
  - soxr=0.1.3
  - ffmpeg>=8,<10
  - highfive=3.3
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - cli11=2.7
  - fmt=12.1
  - indicators=2.3
  - gtest=1.17
  - rapidcheck=2023.4.13
  - benchmark=1.9
