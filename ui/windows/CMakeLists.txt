tidemark_target(windows QT ROOMS LINKS plot panels record)
target_sources(windows PRIVATE ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
