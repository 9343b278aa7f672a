tidemark_target(core)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS TIDEMARK_VERSION="${PROJECT_VERSION}")
