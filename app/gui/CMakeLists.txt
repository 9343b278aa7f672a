tidemark_target(tidemark-gui PROGRAM QT LINKS windows)
install(TARGETS tidemark-gui COMPONENT desktop)
