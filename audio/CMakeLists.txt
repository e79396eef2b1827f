pkg_check_modules(codecs REQUIRED IMPORTED_TARGET sndfile libmpg123 soxr)
find_program(NEUME_FFMPEG ffmpeg)
neume_library(audio PUBLIC neume_base PRIVATE PkgConfig::codecs)
target_compile_definitions(neume_audio PRIVATE NEUME_FFMPEG="${NEUME_FFMPEG}")
# For `#pragma omp simd` on the loops over samples. It links no OpenMP runtime.
target_compile_options(neume_audio PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fopenmp-simd>)
