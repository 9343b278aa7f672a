tidemark_target(bench_months PROGRAM LINKS record)
