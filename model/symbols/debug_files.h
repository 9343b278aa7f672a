// Finds a module's separate debug file. libdw's own search would open, with our rights, any path that the module names.
#pragma once

#include "model/system/target_files.h"

namespace tidemark {

/// The build id of an ELF file, as bytes; empty if it has none.
std::string buildIdOf(const Descriptor& file);

struct DebugFileQuery {
    std::string module;  ///< The path of the file that refers to it.
    std::string link;    ///< The name that it gives, if any.
    std::string buildId; ///< Which the debug file must have too.
};

/// Looks where gdb does: among the target's files, and then among this machine's installed debug files.
Descriptor findDebugFile(const DebugFileQuery& query, const TargetFiles& files);

} // namespace tidemark
