tidemark_target(windows QT LINKS plot panels)
target_sources(windows PRIVATE ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
