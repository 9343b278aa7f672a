# Small programs with known behaviour, which exist only to be recorded.
add_custom_target(test_targets)

function(test_target name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE Threads::Threads)
    target_compile_options(${name} PRIVATE -g)
    add_dependencies(test_targets ${name})
endfunction()

test_target(scripted scripted.cpp)
test_target(allocator allocator.cpp)
test_target(churn churn.cpp)
test_target(hello hello.cpp)
test_target(hello_static hello.cpp)
target_link_options(hello_static PRIVATE -static)
test_target(hello_asan hello.cpp)
target_link_options(hello_asan PRIVATE -fsanitize=address)

add_library(plugin MODULE plugin.cpp)
set_target_properties(plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
add_dependencies(allocator plugin)
target_link_options(allocator PRIVATE LINKER:--enable-new-dtags)
set_target_properties(allocator PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/tests/plugins)
