// Shows other processes that a file is being recorded, in any PID namespace and under any name that it is given.
//
// The mark is a lock on the file's folder, at the offset of the file's inode number. It ends with its process. A lock
// on the file itself would not do: closing the descriptor that tests for it would drop SQLite's locks.
#pragma once

#include "model/system/descriptor.h"

namespace tidemark {

/// The mark lasts as long as the descriptor.
Descriptor markAsLive(const std::string& path);
bool isMarkedAsLive(const std::string& path);

} // namespace tidemark
