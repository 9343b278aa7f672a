find_package(rapidcheck REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# The window looks for the recorder beside itself, and so do the tests that drive it.
file(CREATE_LINK ../bin/tidemark ${PROJECT_BINARY_DIR}/tests/tidemark SYMBOLIC)

# tidemark_tests(NAME [DISPLAY] LINKS ...): one program of the current folder, and one CTest test for each file in it.
function(tidemark_tests name)
    cmake_parse_arguments(ARG "DISPLAY" "" "LINKS" ${ARGN})
    tidemark_target(${name} PROGRAM QT LINKS test_support ${ARG_LINKS})
    target_compile_options(${name} PRIVATE -O1) # Compiles sooner, and still fits the precompiled header.
    add_dependencies(${name} tidemark tidemark-agent tidemark-gui test_targets)
    if(ARG_DISPLAY)
        set(display xvfb-run --auto-servernum "--server-args=-screen 0 1600x1000x24 -nolisten tcp")
    endif()
    file(GLOB files CONFIGURE_DEPENDS *_test.cpp)
    foreach(file ${files})
        get_filename_component(test ${file} NAME_WE)
        add_test(NAME ${test} COMMAND ${display} $<TARGET_FILE:${name}> ${test})
        set_tests_properties(${test} PROPERTIES TIMEOUT 600 LABELS ${name})
    endforeach()
endfunction()

if(TIDEMARK_FUZZ)
    add_subdirectory(fuzz)
endif()
foreach(folder support targets model e2e ui bench)
    add_subdirectory(${folder})
endforeach()
