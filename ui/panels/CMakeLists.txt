tidemark_target(panels QT LINKS state)
