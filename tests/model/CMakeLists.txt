tidemark_tests(model_tests LINKS formats record rapidcheck)
