neume_library(labels PUBLIC neume_infer PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(neume_labels PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fopenmp-simd>)

include(page/embed.cmake)
target_include_directories(neume_labels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
