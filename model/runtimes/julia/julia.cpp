#include "model/runtimes/julia/julia.h"

#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/runtimes/elf_file.h"
#include "model/system/proc.h"

#include <unistd.h>

namespace tidemark::julia {
namespace {

constexpr const char* kLibrary = "libjulia-internal";

/// Its collector counts the bytes that survived in a variable, which only the full symbol table has.
Address liveBytesOf(const Target& target) {
    const ElfFile file(*target.image, *target.module(kLibrary));
    for (const ElfFile::Symbol& symbol : file.symbols(true))
        if (symbol.isData && symbol.name == "live_bytes" && symbol.size == sizeof(Bytes))
            return symbol.address;
    return 0;
}

class Julia : public Runtime {
public:
    explicit Julia(const Target& target)
        : m_pid(target.pid), m_liveBytes(liveBytesOf(target)),
          m_memory(Descriptor::openToRead(Proc().path(target.pid, "mem"))) {}

    HeapFigures figures() override {
        Bytes live = 0;
        if (m_liveBytes == 0 || pread(m_memory.number(), &live, sizeof live, off_t(m_liveBytes)) != sizeof live ||
            live <= 0 || live == std::exchange(m_lastLive, live))
            return {};
        // Garbage is not counted, so the rest is known only now that a collection has just removed it.
        const Bytes held = Proc().status(m_pid).value_or(ProcStatus{}).anonymous.value_or(0);
        return {{{runtime_heap::kLive, live}, {runtime_heap::kOutside, std::max<Bytes>(0, held - live)}}};
    }

    std::optional<HeapReading> census(Looking looking, CensusBudget&) override {
        if (looking != Looking::Fully && m_pid != 0) // A core file is opened only for its objects.
            return {};
        throw Unsupported("its objects cannot be read from outside. "
                          "Its own Profile.take_heap_snapshot() gives their types and owners.");
    }

private:
    int m_pid;
    Address m_liveBytes;
    Descriptor m_memory;
    Bytes m_lastLive = 0;
};

/// "push!" for the symbols "julia_push!_412" and "julia_pushNOT._412", and for the inlined "push!;".
std::string plainName(std::string_view name) {
    const bool compiled = name.starts_with("julia_") || name.starts_with("japi1_") || name.starts_with("japi3_");
    if (compiled) {
        name.remove_prefix(name.find('_') + 1);
        if (const std::size_t last = name.rfind('_');
            last != std::string_view::npos && parseInteger(name.substr(last + 1)))
            name = name.substr(0, last);
    }
    if (name.ends_with(';'))
        name.remove_suffix(1);
    if (constexpr std::string_view kBang = "NOT"; compiled && name.ends_with(kBang))
        return std::string(name.substr(0, name.size() - kBang.size())) + "!";
    return std::string(name);
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    return target.module(kLibrary) ? std::make_unique<Julia>(target) : nullptr;
}

void adoptFrame(SourceFrame& frame) {
    if (!frame.file.ends_with(".jl"))
        return;
    frame.managed = true;
    frame.function = plainName(frame.function);
    // The compiler gives "." as its folder, whatever the file's path is.
    while (frame.file.starts_with("./"))
        frame.file.erase(0, 2);
    constexpr std::string_view kPackages = "julia/packages/";
    const std::size_t packages = frame.file.find(kPackages);
    const bool standard = !frame.file.starts_with('/') || frame.file.find("/stdlib/v1.") != std::string::npos ||
                          frame.file.find("/share/julia/") != std::string::npos;
    if (standard) {
        frame.module = "Base";
        frame.file.insert(0, kStandardLibrary);
    } else if (packages != std::string::npos) {
        frame.module = split(std::string_view(frame.file).substr(packages + kPackages.size()), '/').front();
    } else {
        frame.module = "Main";
    }
}

void prepareForAgent(std::map<std::string, std::string>& environment) {
    if (constexpr const char* kVariable = "ENABLE_GDBLISTENER"; !std::getenv(kVariable))
        environment[kVariable] = "1";
}

void classFrame(SourceFrame& frame) {
    if (!frame.managed && startsWithAny(frame.library, {"julia", "libjulia", "sys.so", "[generated code]"}))
        frame.whose = FrameClass::Runtime;
    else if (frame.managed && containsAny(frame.file, {"julia/packages/"}))
        frame.whose = FrameClass::Package;
}

} // namespace tidemark::julia
