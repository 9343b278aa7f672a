tidemark_target(formats LINKS core system store analysis nlohmann_json::nlohmann_json)
