pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
tidemark_target(runtimes ROOMS LINKS core system symbols PkgConfig::LIBELF nlohmann_json::nlohmann_json)

foreach(script node/sampler.cjs node/buffers.cjs python/cells.py)
    cmake_path(GET script PARENT_PATH folder)
    configure_file(${script} ${PROJECT_BINARY_DIR}/lib/tidemark/${script} COPYONLY)
    install(FILES ${PROJECT_BINARY_DIR}/lib/tidemark/${script} DESTINATION lib/tidemark/${folder} COMPONENT recorder)
endforeach()
