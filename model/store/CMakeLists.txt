tidemark_target(store LINKS core system runtimes SQLiteCpp SQLite::SQLite3)
