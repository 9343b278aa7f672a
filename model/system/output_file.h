// Creating output files without losing what is already there.
#pragma once

#include <string>
#include <string_view>

namespace tidemark {

enum class Overwrite { No, Yes };

/// Throws unless `path` is free, or is an ordinary file that may be replaced.
void requireReplaceable(const std::string& path, Overwrite overwrite);

/// Throws unless the name ends in .png, .svg or .pdf.
void requirePictureName(const std::string& path);

/// Throws if writing `output` would destroy `input`.
void requireDifferentFiles(const std::string& input, const std::string& output);

/// Writes the whole file or nothing. A path of "-" means standard output.
void writeAtomically(const std::string& path, std::string_view bytes, Overwrite overwrite);

/// Creates an empty file that only its owner can read. Unless keep() is called, the new file is removed again
/// and a file that it replaced comes back.
class OutputClaim {
public:
    OutputClaim(std::string path, Overwrite overwrite);
    ~OutputClaim();
    OutputClaim(const OutputClaim&) = delete;
    OutputClaim& operator=(const OutputClaim&) = delete;

    void keep();

private:
    void settle(bool keepNew);

    std::string m_path;
    std::string m_backup;
    bool m_settled = false;
};

/// Under pkexec, makes this thread use files as the user who asked, so that the run and its WAL files are
/// theirs and root writes nowhere that they could not. Otherwise it does nothing.
class AsInvokingUser {
public:
    AsInvokingUser();
    ~AsInvokingUser();
    AsInvokingUser(const AsInvokingUser&) = delete;
    AsInvokingUser& operator=(const AsInvokingUser&) = delete;

private:
    int m_previousUser = -1;
    int m_previousGroup = -1;
};

} // namespace tidemark
