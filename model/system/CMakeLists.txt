tidemark_target(system ROOMS LINKS core Threads::Threads)
