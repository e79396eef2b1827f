find_package(CLI11 REQUIRED GLOBAL)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(neume ${sources})
# No LibTorch: the commands that need it reach their library through load_symbol.
target_link_libraries(neume PRIVATE neume_labels CLI11::CLI11)
# CLI11's functions are compiled once, in cli11.cpp. Nothing here is hot, and optimising it would triple the build.
target_compile_definitions(neume PRIVATE CLI11_COMPILE)
target_compile_options(neume PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
# Unoptimised, libstdc++ would add its assertions, which name the folder of its headers.
target_compile_definitions(neume PRIVATE $<$<CONFIG:Release>:_GLIBCXX_NO_ASSERTIONS>)
