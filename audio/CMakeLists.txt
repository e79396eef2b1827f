pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL sndfile libmpg123 soxr)
neume_library(audio PUBLIC neume_base PRIVATE PkgConfig::codecs)
# For `#pragma omp simd` on the loops over samples. It links no OpenMP runtime.
target_compile_options(neume_audio PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fopenmp-simd>)

# The build tree keeps a link to the ffmpeg that it was built beside. An installed copy takes the one on the PATH.
find_program(NEUME_FFMPEG ffmpeg)
if(NEUME_FFMPEG)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/neume)
  file(CREATE_LINK ${NEUME_FFMPEG} ${PROJECT_BINARY_DIR}/libexec/neume/ffmpeg SYMBOLIC)
endif()
