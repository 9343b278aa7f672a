# Loaded into other people's programs, so it needs nothing but libc and exports nothing but its hooks.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tidemark-agent MODULE ${sources})
set_target_properties(tidemark-agent PROPERTIES
    LINKER_LANGUAGE C
    UNITY_BUILD OFF # So that every build shows whether each file includes what it uses.
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tidemark)
target_compile_options(tidemark-agent PRIVATE
    -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -ftls-model=initial-exec -fasynchronous-unwind-tables
    -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free -fno-sanitize=all)
target_link_options(tidemark-agent PRIVATE
    -fno-sanitize=all LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs LINKER:--as-needed
    LINKER:--wrap=memcpy LINKER:--wrap=getauxval LINKER:--wrap=clock_gettime) # See old_libc.cpp.
install(TARGETS tidemark-agent DESTINATION lib/tidemark COMPONENT recorder)
