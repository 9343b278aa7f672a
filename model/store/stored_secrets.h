// Masks the secrets in a run file itself, for one that was written before masking or without it.
#pragma once

#include "model/store/database.h"

namespace tidemark {

/// Changes the texts that a reader would have masked, and leaves none of their old bytes in the file.
void maskStoredSecrets(SQLite::Database& database);

} // namespace tidemark
