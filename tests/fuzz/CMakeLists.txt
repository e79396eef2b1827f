find_package(yaml-cpp REQUIRED)

# Any build compiles the entrance, so that it keeps up with the parsers. Only that of scripts/fuzz has libFuzzer.
add_library(fuzz_entrance OBJECT parsers.cpp)
target_link_libraries(fuzz_entrance PUBLIC neume_infer)
if(CMAKE_CXX_FLAGS MATCHES fuzzer)
  # These parsers need no LibTorch, unlike the rest of their folder.
  set(sources config label_files path_pattern set_config splits yaml_file)
  list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/train/\\0.cpp")
  add_executable(fuzz_parsers ${sources})
  target_link_libraries(fuzz_parsers PRIVATE fuzz_entrance yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()
