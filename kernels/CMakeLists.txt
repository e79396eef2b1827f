neume_library(kernels PUBLIC neume_base PRIVATE hwy::hwy)
target_compile_definitions(neume_kernels PUBLIC NEUME_HAS_CUDA=$<BOOL:${NEUME_HAS_CUDA}>)
if(NEUME_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS *.cu *_cuda.cpp)
  target_sources(neume_kernels PRIVATE ${cuda_sources})
  # Linked statically, the runtime needs no driver until it is called, so one binary serves machines without a GPU.
  target_link_libraries(neume_kernels PRIVATE CUDA::cudart_static)
endif()
