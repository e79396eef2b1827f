find_package(HighFive REQUIRED)
find_package(yaml-cpp REQUIRED)

neume_library(train PUBLIC neume_models neume_audio PRIVATE HighFive::HighFive yaml-cpp::yaml-cpp
  nlohmann_json::nlohmann_json)
target_precompile_headers(neume_train PRIVATE ${PROJECT_SOURCE_DIR}/models/torch.h)
# These use no tensors, and compile faster without LibTorch's headers.
set_source_files_properties(commands.cpp config.cpp data_sets.cpp evaluation.cpp run_folder.cpp
  separated_sets.cpp stems.cpp store.cpp yaml_file.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
