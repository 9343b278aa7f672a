// Reads the names that formats 1 and 2 gave to owners and types.
#pragma once

#include "model/core/census.h"

#include <map>

namespace tidemark {

class OlderNames {
public:
    /// `originals` has the first name of each owner that has several.
    OlderNames(NameIndex& names, const std::map<std::string, std::string>& originals)
        : m_names(names), m_originals(originals) {}

    OwnerId ownerOf(const std::string& stored, bool python);
    /// For an owner without containers, which in format 1 is also all that no Python name reached.
    OwnerId undividedOwnerOf(const std::string& stored, bool python);
    TypeId typeOf(const std::string& stored);

    /// Whether a container's path leads on from another's, or from an owner's name.
    static bool liesWithin(const std::string& container, const std::string& owner);

private:
    std::string withOneName(const std::string& aliases) const;
    OwnerId pythonPath(const std::string& path, bool stored);

    NameIndex& m_names;
    const std::map<std::string, std::string>& m_originals;
};

} // namespace tidemark
