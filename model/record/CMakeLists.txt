tidemark_target(record LINKS core system store symbols python analysis)
