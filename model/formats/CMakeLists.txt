find_package(Iconv REQUIRED)
pkg_check_modules(TRANSPORT REQUIRED IMPORTED_TARGET zlib libarchive libcurl)
find_library(LIBCSV csv REQUIRED)
tidemark_target(formats ROOMS
    LINKS core system store analysis Iconv::Iconv PkgConfig::TRANSPORT nlohmann_json::nlohmann_json ${LIBCSV})
# GCC 12 loses track of std::optional and of short strings in these parsers. clang-tidy's analyser covers them.
target_compile_options(formats PRIVATE -Wno-maybe-uninitialized -Wno-stringop-overflow)
