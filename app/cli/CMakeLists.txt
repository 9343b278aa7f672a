tidemark_target(tidemark PROGRAM ROOMS LINKS record analysis formats CLI11::CLI11 nlohmann_json::nlohmann_json)
install(TARGETS tidemark COMPONENT recorder)
