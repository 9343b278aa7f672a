cmake_minimum_required(VERSION 3.22)
project(Tidemark VERSION 0.1.0 LANGUAGES C CXX)

include(GNUInstallDirs)
include(cmake/Targets.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport Test)
find_package(QCustomPlotQt6 REQUIRED)

foreach(folder
        model/core model/system model/store model/record model/analysis model/formats app/cli)
    add_subdirectory(${folder})
endforeach()
add_custom_target(programs DEPENDS tidemark)

enable_testing()
