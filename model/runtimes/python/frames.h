// Classes the frames of Python, of its interpreter and of its extensions.
#pragma once

#include "model/core/stacks.h"

namespace tidemark::python {

/// Neither installed nor generated.
bool isUsersFile(const std::string& file);
void classFrame(SourceFrame& frame);

} // namespace tidemark::python
