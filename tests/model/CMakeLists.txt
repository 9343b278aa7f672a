# The agent is built without sanitisers, so the tests have a copy of its end of the ring.
add_library(ring_writer STATIC ${PROJECT_SOURCE_DIR}/app/agent/ring_writer.cpp)
tidemark_tests(model_tests LINKS formats record ring_writer rapidcheck)
