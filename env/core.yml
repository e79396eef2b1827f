# What a build without LibTorch or tests needs, such as that of a wheel.
dependencies:
  - gxx=16
  - cmake=4.4
  - ninja=1.13
  - pkg-config=0.29
  - libhwy=1.4
  - libsndfile=1.2.2
  - mpg123>=1.32,<1.34  # ffmpeg 8 holds it to 1.32
  - soxr=0.1.3
  - nlohmann_json=3.12
  - pugixml=1.15
  - cli11=2.7
  - fmt=12.1  # LibTorch pins its version
  - indicators=2.3
