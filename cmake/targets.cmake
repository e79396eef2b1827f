# Warnings and include paths that every target of ours shares.
add_library(neume_settings INTERFACE)
target_include_directories(neume_settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(neume_settings INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-Wall -Wextra -Wno-missing-field-initializers>)

# Makes the shared library neume_<name> from the .cpp files of the current folder; the other arguments go to
# target_link_libraries. Undefined symbols are errors, so a folder can use only what it links.
function(neume_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "_cuda\\.cpp$")
  add_library(neume_${name} SHARED ${sources})
  target_link_libraries(neume_${name} PUBLIC neume_settings ${ARGN})
  target_compile_options(neume_${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>)
  if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)  # Clang leaves a sanitizer's symbols to the program.
    target_link_options(neume_${name} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--no-undefined>)
  endif()
endfunction()
