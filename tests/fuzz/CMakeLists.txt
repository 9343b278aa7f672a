# Only in the fuzz preset, which builds the model with clang's coverage and sanitisers.
tidemark_target(fuzz PROGRAM LINKS formats record)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES OUTPUT_NAME fuzzer)
