// The code loaded into another process: where libc's functions are, and what a stopped thread is in the middle of.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct Dwfl;

namespace tidemark {

class RemoteImage {
public:
    struct Frame {
        std::string module;   ///< Its base name; empty for generated code.
        std::string function; ///< Empty without a symbol.
    };

    /// Throws if its memory map cannot be read.
    explicit RemoteImage(int pid);

    /// 0 if the module, given by the start of its base name, does not define it.
    std::uint64_t functionIn(std::string_view module, std::string_view name) const;
    bool executableDefines(std::string_view name) const;
    /// Innermost first. The calling thread must hold `tid` in a ptrace stop.
    std::vector<Frame> stackOf(int tid) const;

private:
    std::string m_executable;
    std::string m_root;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> m_session;
};

} // namespace tidemark
