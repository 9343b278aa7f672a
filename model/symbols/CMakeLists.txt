pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
# For its demangler, which reads Rust's names as well as C++'s.
find_library(LIBIBERTY iberty REQUIRED)
tidemark_target(symbols LINKS core system PkgConfig::LIBDW ${LIBIBERTY})
# In a unity build, GCC takes a source file for a header.
target_compile_options(symbols PRIVATE -Wno-subobject-linkage)
