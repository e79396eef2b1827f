neume_library(labels PUBLIC neume_infer PRIVATE nlohmann_json::nlohmann_json)
