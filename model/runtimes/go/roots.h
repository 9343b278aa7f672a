// What keeps a Go program's objects alive: its globals, its goroutines, its timers and its finalizers.
#pragma once

#include "model/runtimes/go/frames.h"
#include "model/runtimes/go/paths.h"

namespace tidemark::go {

struct GoroutineStack {
    Node node = 0;
    Bytes size = 0;
    Address creator = 0;
};

/// An object that the heap profile sampled.
struct ProfiledObject {
    Address address = 0;
    Address bucket = 0;
};

class Roots {
public:
    Roots(Program& program, const Spans& spans, Tracer& tracer, Paths& paths, NameIndex& names, TargetMemory& memory)
        : m_program(program), m_spans(spans), m_tracer(tracer), m_paths(paths), m_names(names), m_memory(memory) {}

    /// Has the tracer find all that they lead to.
    void trace();

    /// Each but the first has a way to much that it does not own. That of the pools is left empty.
    enum Tier { Own, Standard, Pools, Runtime };
    std::vector<RootTier> tiers = std::vector<RootTier>(Runtime + 1);
    std::vector<GoroutineStack> stacks;
    std::map<OwnerId, std::int64_t> calls; ///< How many goroutines are in each function.
    std::vector<ProfiledObject> profiled;

private:
    /// The goroutines that wait at one line, or run in one function.
    struct Group {
        std::string function;
        std::string name;
        bool isStandard = false;
        bool sends = false;
        std::vector<Goroutine> members;
        std::vector<Node> records; ///< The runtime's, of them and of their waits.
    };

    Node addRoot(Tier tier, Address address, const Path& path, const Owner& whenSmall);
    void findGoroutines();
    Group& groupOf(const Goroutine& goroutine);
    void findProcessors();
    Path pathOf(const Global& global);
    void addGlobals(Tier tier);
    void readUnnamed(const FrameContents& contents);
    void addFrame(FrameContents& contents, bool waits);
    void readRecord(Node record, bool sends);
    void addGroup(Group& group);
    void addTimers();
    void addSpecials();

    Program& m_program;
    const Spans& m_spans;
    Tracer& m_tracer;
    Paths& m_paths;
    NameIndex& m_names;
    TargetMemory& m_memory;
    std::map<std::pair<std::string_view, Address>, Group*> m_groupsBySite;
    std::map<std::string, Group> m_groups;
    std::vector<Node> m_processors;
    std::deque<std::vector<std::uint64_t>> m_values; ///< Of the locals that are roots.
    FrameReader m_frames{m_program, m_spans, m_memory};
};

} // namespace tidemark::go
