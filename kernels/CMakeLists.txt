neume_library(kernels PUBLIC neume_base PRIVATE hwy::hwy)
# A Highway file includes itself once for each instruction set, so it must be compiled alone.
set_target_properties(neume_kernels PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(neume_kernels PUBLIC NEUME_HAS_CUDA=$<BOOL:${NEUME_HAS_CUDA}>)
# Highway targets: a baseline, AVX2, and AVX-512 and NEON with and without bf16. The others would add only build time.
target_compile_definitions(neume_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE|HWY_RVV)")
if(NEUME_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS *.cu *_cuda.cpp)
  target_sources(neume_kernels PRIVATE ${cuda_sources})
  # Linked statically, the runtime needs no driver until it is called, so one binary serves machines without a GPU.
  target_link_libraries(neume_kernels PRIVATE CUDA::cudart_static)
endif()
