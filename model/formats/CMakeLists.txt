find_package(BZip2 REQUIRED)
pkg_check_modules(TRANSPORT REQUIRED IMPORTED_TARGET zlib liblzma libzstd libcurl)
tidemark_target(formats LINKS core system store analysis BZip2::BZip2 PkgConfig::TRANSPORT nlohmann_json::nlohmann_json)
# GCC 12 loses track of std::optional and of short strings in these parsers. clang-tidy's analyser covers them.
target_compile_options(formats PRIVATE -Wno-maybe-uninitialized -Wno-stringop-overflow)
