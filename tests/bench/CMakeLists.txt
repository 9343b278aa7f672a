tidemark_target(bench_model PROGRAM LINKS formats record)
add_subdirectory(accuracy)
add_subdirectory(months)
add_subdirectory(window)
