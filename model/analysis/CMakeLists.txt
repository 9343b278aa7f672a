tidemark_target(analysis LINKS core)
