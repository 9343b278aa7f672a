tidemark_target(record LINKS core system store symbols analysis)
