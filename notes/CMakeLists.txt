neume_library(notes PUBLIC neume_base PRIVATE nlohmann_json::nlohmann_json)
