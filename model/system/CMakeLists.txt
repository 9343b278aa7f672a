tidemark_target(system LINKS core Threads::Threads)
