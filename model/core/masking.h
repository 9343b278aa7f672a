// Keeps secrets out of runs, and out of all that is made from older runs and from other tools' files.
#pragma once

#include "model/core/run.h"
#include "model/core/secret_finders.h"

#include <functional>
#include <unordered_map>

namespace tidemark {

enum class Masking { On, Off };

/// In a command or a path, a secret becomes MASKED-1, MASKED-2 and so on: equal ones alike and different ones apart, so
/// that roles, restarts and groups match as they would have. In source or a log it becomes MASKED. Masking twice
/// changes nothing.
class Masker {
public:
    enum class Text { Command, Path, Source, Log };

    explicit Masker(Masking masking = Masking::On) : m_masking(masking) {}

    std::string masked(std::string_view text, Text kind);

    // Each knows which of its texts is of which kind.
    void mask(RunInfo& info);
    void mask(Process& process, const RunInfo& of);
    void mask(Owner& owner);
    void mask(Chain& chain);
    void mask(Event& event);
    void mask(LogLine& line);
    /// For an imported one.
    void mask(Run& run);

private:
    std::string maskedCommand(std::string_view command);
    /// Leaves out the secrets that are not parts of `text`.
    std::string replaced(std::string_view text, Secrets secrets, bool numbered);
    std::string maskFor(std::string_view secret);

    Masking m_masking;
    std::unordered_map<std::size_t, std::int64_t> m_numbers; ///< By the hash of their secret.
    std::int64_t m_lastNumber = 0;
};

/// The numbered masks in a text, each once, in order.
std::vector<std::string> masksIn(std::string_view text);
/// With each numbered mask replaced by what `valueOf` gives for it.
std::string withMasksReplaced(std::string_view text, const std::function<std::string(const std::string&)>& valueOf);
/// Whether a command would be this one if it were masked.
bool isMaskedAs(std::string_view command, std::string_view masked);

} // namespace tidemark
