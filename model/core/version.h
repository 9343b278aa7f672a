// The release number, from the build system.
#pragma once

namespace tidemark {

const char* version();

} // namespace tidemark
