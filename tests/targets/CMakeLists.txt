# Small programs with known behaviour, which exist only to be recorded.
add_custom_target(test_targets)

function(test_target name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE Threads::Threads)
    target_compile_options(${name} PRIVATE -g)
    add_dependencies(test_targets ${name})
endfunction()

test_target(scripted scripted.cpp)
