find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Makes the program <folder>_tests from tests/<folder>/*.cpp; the other arguments are the libraries it links.
function(neume_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE GTest::gtest_main GTest::gmock rapidcheck ${ARGN})
    target_compile_options(${folder}_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:$<IF:$<CONFIG:Release>,-O1,-O0>>)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
    set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
endfunction()

neume_tests(base neume_base)
neume_tests(kernels neume_kernels)
neume_tests(scores neume_scores)
neume_tests(notes neume_notes)
neume_tests(audio neume_audio)
neume_tests(infer neume_infer)
neume_tests(labels neume_labels)

# Gives the tests of the program models that do not change with training.
add_executable(write_random_checkpoints support/write_random_checkpoints.cpp)
target_link_libraries(write_random_checkpoints PRIVATE neume_infer)

if(NEUME_TORCH)
  neume_tests(models neume_infer)
  neume_tests(train neume_train nlohmann_json::nlohmann_json)
  target_compile_definitions(train_tests PRIVATE NEUME_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  # Gives the parity tests the raw outputs of a LibTorch module.
  add_executable(run_module parity/run_module.cpp)
  target_link_libraries(run_module PRIVATE neume_infer)
  # And the features and outputs of the unvoiced-frame classifier.
  add_executable(run_mfcc parity/run_mfcc.cpp)
  target_link_libraries(run_mfcc PRIVATE neume_models)
  add_dependencies(models_tests neume_models)
  add_dependencies(run_module neume_models)
endif()

add_subdirectory(fuzz)
