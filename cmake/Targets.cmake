# Compiler settings, and the functions that turn one folder into one target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(QT_NO_KEYWORDS)
# Designated initialisers leave members at their defaults on purpose, and GCC 12's last two misfire on std::string.
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers -Wno-restrict
    -Wno-array-bounds)

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12.1)
    add_link_options(-fuse-ld=mold)
endif()

# Everything that moc and rcc write, which clang-tidy needs without a full build.
add_custom_target(generated)

# One precompiled header serves all code without Qt, and one all code with it.
function(tidemark_precompile name)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${name}.cpp CONTENT "")
    add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
    target_precompile_headers(${name} PRIVATE
        <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <set> <span> <string>
        <thread> <unordered_map> <vector> <fmt/format.h> ${ARGN})
    target_link_libraries(${name} PRIVATE fmt::fmt)
endfunction()

# tidemark_target(NAME [PROGRAM] [QT] LINKS ...): a target of every .cpp file in the current folder.
function(tidemark_target name)
    cmake_parse_arguments(ARG "PROGRAM;QT" "" "LINKS" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
    if(ARG_PROGRAM)
        add_executable(${name} ${sources})
    else()
        add_library(${name} STATIC ${sources})
    endif()
    target_link_libraries(${name} PUBLIC fmt::fmt ${ARG_LINKS})
    if(ARG_QT)
        if(NOT TARGET precompiled_qt)
            tidemark_precompile(precompiled_qt <QtWidgets>)
            target_link_libraries(precompiled_qt PRIVATE Qt6::Widgets)
        endif()
        target_link_libraries(${name} PUBLIC Qt6::Widgets)
        set_target_properties(${name} PROPERTIES AUTOMOC ON AUTORCC ON)
        add_dependencies(generated ${name}_autogen)
        set_target_properties(${name} PROPERTIES AUTOGEN_ORIGIN_DEPENDS OFF)
        target_precompile_headers(${name} REUSE_FROM precompiled_qt)
    else()
        if(NOT TARGET precompiled)
            tidemark_precompile(precompiled)
        endif()
        target_precompile_headers(${name} REUSE_FROM precompiled)
    endif()
    # Position-independent throughout, as programs and libraries share the precompiled headers.
    target_compile_options(${name} PRIVATE -fPIC)
endfunction()
