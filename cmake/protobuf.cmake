find_package(protobuf CONFIG REQUIRED)

# Compiles <folder>/<name>.proto into a target, whose sources then include "<folder>/<name>.pb.h". The generated code
# is compiled alone and its header counts as a system header, which keeps both from the linters. It is written for the
# lite runtime, which registers no descriptors, but links the full one: LibTorch loads that, and the two cannot share
# a process.
function(neume_proto target name)
  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${folder})
  protobuf_generate(PROTOS ${name}.proto IMPORT_DIRS ${PROJECT_SOURCE_DIR} PROTOC_OUT_DIR ${folder} OUT_VAR sources)
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
  target_link_libraries(${target} PRIVATE protobuf::libprotobuf)
endfunction()
