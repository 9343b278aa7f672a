pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
tidemark_target(runtimes ROOMS LINKS core system symbols PkgConfig::LIBELF nlohmann_json::nlohmann_json)

configure_file(node/reporter.cjs ${PROJECT_BINARY_DIR}/lib/tidemark/node-reporter.cjs COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/tidemark/node-reporter.cjs DESTINATION lib/tidemark COMPONENT recorder)
