# Finds LibTorch 2.10 or later under CMAKE_PREFIX_PATH: a conda environment, an unpacked release, or the `torch` folder
# of the PyTorch wheel. TorchConfig.cmake is not used: it wants the whole CUDA toolkit and overrides our CUDA flags.
find_library(TORCH_CPU_LIBRARY torch_cpu PATH_SUFFIXES ../../lib REQUIRED)
cmake_path(GET TORCH_CPU_LIBRARY PARENT_PATH torch_libraries)
cmake_path(GET torch_libraries PARENT_PATH torch_root)
find_library(TORCH_C10_LIBRARY c10 PATHS ${torch_libraries} NO_DEFAULT_PATH REQUIRED)
find_library(TORCH_CUDA_LIBRARY torch_cuda PATHS ${torch_libraries} NO_DEFAULT_PATH)
find_library(TORCH_C10_CUDA_LIBRARY c10_cuda PATHS ${torch_libraries} NO_DEFAULT_PATH)

add_library(neume_torch INTERFACE)
target_include_directories(neume_torch SYSTEM INTERFACE
  ${torch_root}/include ${torch_root}/include/torch/csrc/api/include)
target_link_libraries(neume_torch INTERFACE ${TORCH_CPU_LIBRARY} ${TORCH_C10_LIBRARY})
# Tensor code spends its time inside LibTorch, and optimising it harder only slows the build.
target_compile_options(neume_torch INTERFACE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O1>)
target_link_options(neume_torch INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)

set(NEUME_TORCH_HAS_CUDA OFF)
if(NEUME_HAS_CUDA AND TORCH_CUDA_LIBRARY)
  set(NEUME_TORCH_HAS_CUDA ON)
endif()
target_compile_definitions(neume_torch INTERFACE NEUME_TORCH_HAS_CUDA=$<BOOL:${NEUME_TORCH_HAS_CUDA}>)
