find_package(HighFive REQUIRED)
find_package(yaml-cpp REQUIRED)

neume_library(train PUBLIC neume_models neume_audio PRIVATE neume_labels HighFive::HighFive yaml-cpp::yaml-cpp
  nlohmann_json::nlohmann_json)
target_compile_options(neume_train PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fopenmp-simd>)

add_subdirectory(log)
target_link_libraries(neume_train PRIVATE neume_log)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_subdirectory(mpi)
  add_dependencies(neume_train neume_mpi)
endif()
