tidemark_tests(ui_tests DISPLAY LINKS windows)
