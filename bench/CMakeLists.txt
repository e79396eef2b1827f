find_package(benchmark REQUIRED)

add_executable(neume_stages stages.cpp)
target_link_libraries(neume_stages PRIVATE neume_infer benchmark::benchmark)

add_executable(neume_calls calls.cpp)
target_link_libraries(neume_calls PRIVATE neume_infer)
