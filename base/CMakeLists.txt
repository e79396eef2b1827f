find_package(indicators REQUIRED GLOBAL)
neume_library(base PUBLIC fmt::fmt Threads::Threads PRIVATE nlohmann_json::nlohmann_json hwy::hwy
  indicators::indicators pugixml::pugixml ${CMAKE_DL_LIBS})
target_compile_definitions(neume_base PRIVATE NEUME_VERSION="${PROJECT_VERSION}"
  NEUME_LIBRARY_PREFIX="${CMAKE_SHARED_LIBRARY_PREFIX}" NEUME_LIBRARY_SUFFIX="${CMAKE_SHARED_LIBRARY_SUFFIX}")
