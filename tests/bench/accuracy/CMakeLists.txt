tidemark_target(bench_accuracy PROGRAM LINKS analysis)
