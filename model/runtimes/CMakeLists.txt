pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
tidemark_target(runtimes ROOMS LINKS core system symbols PkgConfig::LIBELF nlohmann_json::nlohmann_json)

foreach(script sampler.cjs buffers.cjs)
    configure_file(node/${script} ${PROJECT_BINARY_DIR}/lib/tidemark/node/${script} COPYONLY)
    install(FILES ${PROJECT_BINARY_DIR}/lib/tidemark/node/${script} DESTINATION lib/tidemark/node COMPONENT recorder)
endforeach()
