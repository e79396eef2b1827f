# What the wheel holds: the install component `python`.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The module shares a process with other packages, which bring their own libstdc++ of any age. So it links the objects
# of Neume's libraries and libstdc++ into one file that exports nothing else. The wheel's program is linked likewise.
add_library(neume_whole STATIC)
set_target_properties(neume_whole PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(neume_whole INTERFACE $<COMPILE_ONLY:neume_infer>)
target_link_options(neume_whole INTERFACE $<$<PLATFORM_ID:Linux>:-static-libstdc++
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map>)
neume_libraries_of(neume ours others)
foreach(library IN LISTS ours)
  target_sources(neume_whole PRIVATE $<TARGET_OBJECTS:${library}>)
endforeach()
target_link_libraries(neume_whole PRIVATE ${others})

add_executable(neume_python_program $<TARGET_OBJECTS:neume>)
set_target_properties(neume_python_program PROPERTIES OUTPUT_NAME neume RUNTIME_OUTPUT_DIRECTORY . LINKER_LANGUAGE CXX)
target_link_libraries(neume_python_program PRIVATE neume_whole)

set(CMAKE_UNITY_BUILD ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)  # nanobind's own sources are not ours to lint.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(neume_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN neume ${sources})
set_target_properties(neume_python PROPERTIES OUTPUT_NAME core LIBRARY_OUTPUT_DIRECTORY . EXPORT_COMPILE_COMMANDS ON)
target_link_libraries(neume_python PRIVATE neume_whole)
add_dependencies(neume_python neume_python_program)

set(component COMPONENT python EXCLUDE_FROM_ALL)
neume_search_path(neume_python neume_python_program)
install(TARGETS neume_python neume_python_program DESTINATION neume/_native ${component})
install(DIRECTORY neume DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
install(FILES _neume_command.py DESTINATION . ${component})
neume_install_data(neume/share/neume ${component})
file(GLOB nanobind_licence ${NB_DIR}-*.dist-info/licenses/*)
install(FILES ${nanobind_licence} DESTINATION neume/share/neume/licenses/nanobind ${component})
