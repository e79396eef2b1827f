# Compiled apart from the rest of the library, which then needs none of protobuf's headers.
add_library(neume_log OBJECT metrics_log.cpp)
set_target_properties(neume_log PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(neume_log PRIVATE neume_base nlohmann_json::nlohmann_json absl::crc32c)
target_compile_options(neume_log PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
neume_proto(neume_log event)
