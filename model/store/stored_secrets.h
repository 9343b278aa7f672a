// Masks the secrets in a run file itself, for one that was written before masking or without it.
#pragma once

#include "model/core/masking.h"
#include "model/store/database.h"

namespace tidemark {

/// Changes the texts that a reader would have masked, and leaves none of their old bytes in the file.
void maskStoredSecrets(SQLite::Database& database);

/// Masks a column of owners' paths, in the rows that the SQL of `where` selects.
void maskPaths(SQLite::Database& database, Masker& masker, const char* table, const char* column,
               const char* where = "1");

} // namespace tidemark
