tidemark_target(store LINKS core system SQLiteCpp SQLite::SQLite3)
