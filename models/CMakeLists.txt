neume_library(models PUBLIC neume_infer neume_torch)

if(NEUME_HAS_CUDA)
  # Compiled against any LibTorch, so that machines without a GPU check it too; linked when LibTorch has CUDA.
  add_library(neume_models_cuda OBJECT torch_device_cuda.cpp)
  set_target_properties(neume_models_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(neume_models_cuda PRIVATE neume_kernels neume_torch CUDA::toolkit)
  target_compile_definitions(neume_models_cuda PRIVATE C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
endif()
if(NEUME_TORCH_HAS_CUDA)
  target_link_libraries(neume_models PRIVATE neume_models_cuda ${TORCH_CUDA_LIBRARY} ${TORCH_C10_CUDA_LIBRARY})
endif()
