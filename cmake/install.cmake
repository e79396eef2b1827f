# `cmake --install` makes a tree that can be moved: the program, the public headers, the models, Neume's libraries, and
# in lib/neume the other libraries that inference needs. Only training and ONNX export still need the environment.
include(CMakePackageConfigHelpers)
cmake_path(SET environment NORMALIZE ${fmt_DIR}/../../..)

# Gives targets one search path, before installing and after. CMake would otherwise pad the first with empty entries,
# which stand for the current folder.
function(neume_search_path)
  set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  set_target_properties(${ARGN} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON
    INSTALL_RPATH "${origin}/../lib;${origin}/../lib/neume;${environment}lib")
endfunction()

# Sets `ours` to Neume's shared libraries that `target` links at any depth, and `others` to all else that they link.
function(neume_libraries_of target ours others)
  set(waiting ${target})
  set(found "")
  set(rest "")
  while(waiting)
    list(POP_FRONT waiting next)
    get_target_property(links ${next} LINK_LIBRARIES)
    list(REMOVE_ITEM links neume_settings ${found})
    foreach(link IN LISTS links)
      if(link MATCHES "^neume_")
        list(APPEND found ${link})
        list(APPEND waiting ${link})
      else()
        list(APPEND rest ${link})
      endif()
    endforeach()
  endwhile()
  list(REMOVE_DUPLICATES rest)
  set(${ours} ${found} PARENT_SCOPE)
  set(${others} ${rest} PARENT_SCOPE)
endfunction()

# Installs the models, and the licences of what is bundled or compiled in, as the conda packages give them. The other
# arguments go to install().
function(neume_install_data folder)
  install(FILES ${weights} DESTINATION ${folder}/models ${ARGN})
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/cmake/THIRD_PARTY.md
    ${PROJECT_SOURCE_DIR}/docs/models.md DESTINATION ${folder}/licenses ${ARGN})
  foreach(package cli11 fmt indicators lame libflac libgcc libgomp libhwy libogg libopus libsndfile libstdcxx libvorbis
      llvm-openmp mpg123 nlohmann_json pugixml soxr)
    file(GLOB records ${environment}conda-meta/${package}-[0-9]*.json)
    foreach(record IN LISTS records)
      file(READ ${record} json)
      string(JSON unpacked ERROR_VARIABLE ignored GET "${json}" extracted_package_dir)
      string(JSON version GET "${json}" version)
      file(GLOB_RECURSE texts ${unpacked}/info/licenses/* ${unpacked}/share/licenses/*)
      if(NOT texts)
        message(WARNING "conda's cache has lost the licence of ${package}; add it before you pass an installation on")
      endif()
      install(FILES ${texts} DESTINATION ${folder}/licenses/${package}-${version} OPTIONAL ${ARGN})
    endforeach()
  endforeach()
endfunction()

neume_libraries_of(neume inference ignored)
neume_search_path(neume ${inference})
install(TARGETS neume ${inference} RUNTIME_DEPENDENCY_SET bundled RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION lib/neume POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/" "^/System/")
if(NEUME_TORCH)
  set(opened neume_export neume_models neume_train)
  if(TARGET neume_mpi)
    list(APPEND opened neume_mpi)
  endif()
  neume_search_path(${opened})
  install(TARGETS ${opened} LIBRARY DESTINATION lib OPTIONAL)
endif()
install(DIRECTORY include/neume DESTINATION include)
neume_install_data(share/neume)

configure_file(cmake/neumeConfig.cmake.in neumeConfig.cmake @ONLY)
write_basic_package_version_file(neumeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/neumeConfig.cmake ${PROJECT_BINARY_DIR}/neumeConfigVersion.cmake
  DESTINATION lib/cmake/neume)

# Takes the environment out of the search path.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  foreach(target neume ${inference})
    set(folder $<IF:$<STREQUAL:${target},neume>,bin,lib>)
    install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\"
      NEW_RPATH [[$ORIGIN/../lib:$ORIGIN/../lib/neume]])")
  endforeach()
endif()
