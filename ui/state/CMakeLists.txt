tidemark_target(state QT LINKS formats)
