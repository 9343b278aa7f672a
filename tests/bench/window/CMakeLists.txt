tidemark_target(bench_window PROGRAM QT LINKS windows Qt6::Test)
