cmake_minimum_required(VERSION 3.22)
project(Tidemark VERSION 0.2.0 LANGUAGES C CXX)

include(GNUInstallDirs)
include(cmake/Targets.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

foreach(folder
        model/core model/system model/symbols model/runtimes model/store model/record model/analysis model/formats
        app/agent app/cli)
    add_subdirectory(${folder})
endforeach()
add_custom_target(programs DEPENDS tidemark tidemark-agent)

option(TIDEMARK_WINDOW "Build the window, which needs Qt. The tests need it too." ON)
if(TIDEMARK_WINDOW)
    find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport Svg Test)
    find_package(QCustomPlotQt6 REQUIRED)
    foreach(folder ui/state ui/plot ui/panels ui/windows app/gui)
        add_subdirectory(${folder})
    endforeach()
    add_dependencies(programs tidemark-gui)
endif()

add_subdirectory(installers)

enable_testing()
option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING AND TIDEMARK_WINDOW)
    add_subdirectory(tests)
endif()
