tidemark_target(analysis ROOMS LINKS core)
