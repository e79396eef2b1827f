find_package(HighFive REQUIRED)
find_package(yaml-cpp REQUIRED)

neume_library(train PUBLIC neume_models neume_audio PRIVATE neume_labels HighFive::HighFive yaml-cpp::yaml-cpp
  nlohmann_json::nlohmann_json)
target_compile_options(neume_train PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fopenmp-simd>)
