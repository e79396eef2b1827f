find_package(benchmark REQUIRED)

add_executable(neume_stages stages.cpp)
target_link_libraries(neume_stages PRIVATE neume_infer benchmark::benchmark)
