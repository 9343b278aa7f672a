pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
tidemark_target(python LINKS core system PkgConfig::LIBELF)
