neume_library(export PUBLIC neume_infer)
neume_proto(neume_export onnx)
# Nothing here is hot.
target_compile_options(neume_export PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
