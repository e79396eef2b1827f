neume_library(notes PUBLIC neume_base neume_scores PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
