neume_library(infer PUBLIC neume_base neume_kernels neume_audio neume_notes PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(neume_infer PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fopenmp-simd>)
