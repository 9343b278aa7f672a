// Creating output files without losing what is already there.
#pragma once

#include <csignal>
#include <functional>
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

/// Throws if it cannot.
void writeToStandardOutput(std::string_view bytes);

/// An output that is written beside its place, and takes its name only when it is worth keeping. Until then, whatever
/// has that name is untouched. Get one from draftOutput().
class Draft {
public:
    static constexpr unsigned kPrivate = 0600;
    static constexpr unsigned kOrdinary = 0666;

    /// `requireFree` throws if the place may not be taken. It is asked now, and again at the last moment.
    Draft(std::string destination, unsigned mode, std::function<void()> requireFree);
    /// Removes the draft unless it was published.
    ~Draft();
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    /// An empty file at first.
    const std::string& path() const { return m_path; }
    void write(std::string_view bytes) const;
    /// Does nothing the second time. Throws if the user has pressed Ctrl-C since the draft was begun.
    void publish();

private:
    std::string m_destination;
    std::function<void()> m_requireFree;
    std::string m_path;
    bool m_published = false;
    sigset_t m_heldBack{}; ///< Signals that would end us and leave the draft behind.
};

/// Whether SQLite's WAL mode, which needs shared memory, is unsafe on a file system of this type, as statfs gives it.
bool isNetworkFileSystem(long type);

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

/// Stays with a file when it is renamed, and cannot be guessed for a copy. Empty if the file system keeps no birth
/// time.
std::string identityOf(const std::string& path);

} // namespace tidemark
