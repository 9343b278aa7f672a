// The code loaded into another process: where libc's functions are, and what a stopped thread is in the middle of.
#pragma once

#include "model/system/target_files.h"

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
        std::uint64_t pc = 0;
        bool inLibc = false;      ///< Or in libpthread or libdl, which were apart before glibc 2.34.
        bool interrupted = false; ///< By a signal, whose handler is further in.
    };

    /// Throws if its memory map cannot be read.
    explicit RemoteImage(int pid);

    /// 0 if libc does not define it.
    std::uint64_t libcFunction(std::string_view name) const;
    /// 0 if no module whose name begins so defines it.
    std::uint64_t variable(std::string_view module, std::string_view name) const;
    bool executableDefines(std::string_view name) const;
    /// The address of this many executable bytes that no module uses, between its code and the end of a page; or 0.
    std::uint64_t spareCode(std::size_t bytes) const;
    /// Innermost first. The calling thread must hold `tid` in a ptrace stop.
    std::vector<Frame> stackOf(int tid) const;

private:
    template <typename Matches>
    std::uint64_t symbolIn(Matches matches, std::string_view name, int type) const;

    int m_pid;
    std::string m_executable;
    TargetFiles m_files;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> m_session;
};

} // namespace tidemark
