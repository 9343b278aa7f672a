// The debug information and the unwind tables of a process's modules. Each is read when it is first needed, and once.
#pragma once

#include "model/runtimes/native/globals.h"
#include "model/symbols/call_frames.h"
#include "model/symbols/debug_info.h"

namespace tidemark::native {

class ProgramInfo {
public:
    explicit ProgramInfo(const ProcessImage& image) : m_image(image) {}

    /// Reads that of the modules that are new. The system's libraries are left out, and so is what is too large. What
    /// is large beside the process's anonymous memory waits until that has grown.
    void update(const std::map<Address, ModuleData>& modules, CensusBudget& budget);

    bool hasTypes() const;
    /// The files whose debug information was too large.
    std::vector<std::string> skipped() const;

    /// Addresses are the process's. Each gives null where nothing is known.
    const Layout* globalAt(Address address);
    const Layout* classNamed(std::string_view name);
    const std::vector<LocalVariable>* localsAt(Address code);
    const FrameRule* ruleAt(Address code);
    /// Of the function around `code`, or 0.
    Address entryOf(Address code);

private:
    struct Module {
        Mapping first;
        Address end = 0;
        Address bias = 0;
        std::shared_ptr<DebugInfo> debug;
        bool tooLarge = false;
        Bytes unread = 0; ///< The cost of debug information that is still to be read.
        std::optional<CallFrames> frames;
    };
    void readDebugInfo(Module& module, Bytes worthwhile, CensusBudget& budget) const;
    Module* moduleAt(Address address);

    const ProcessImage& m_image;
    std::map<Address, Module> m_modules;
};

} // namespace tidemark::native
