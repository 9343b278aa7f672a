tidemark_target(record ROOMS LINKS core system store symbols runtimes analysis)
# GCC 12 loses track of short strings.
target_compile_options(record PRIVATE -Wno-stringop-overflow)
