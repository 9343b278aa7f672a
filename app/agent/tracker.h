// What the hooks call once their fast paths have decided that something may be worth recording.
// Nothing here changes errno, prints, or keeps a lock.
#pragma once

#include "app/agent/byte_sampler.h"
#include "app/agent/modules.h"
#include "app/agent/ring_writer.h"
#include "app/agent/sampled_set.h"
#include "app/agent/unwinder.h"

#include <pthread.h>
#include <string_view>

namespace tidemark::agent {

struct ThreadState {
    ByteSampler sampler;
    KnownStacks stacks;
    /// The last block that was recorded. Any later allocation takes something off its sampler's budget.
    struct {
        const void* block;
        const ByteSampler* sampler;
        std::uint64_t budget;
    } newest;
    std::uint32_t connection; ///< Which ring the sampler was set up for.
    std::uint32_t id;
    std::uint32_t samples;
    std::uint32_t forkNumber;
    bool forPython; ///< A call to malloc that seems to come from the agent is pymalloc's, which made a tail call.
    bool busy;      ///< Inside the agent, so a signal handler's allocation is passed over.
};

#pragma GCC visibility push(hidden)
extern constinit thread_local ThreadState self;
extern SampledSet sampledBlocks;
#pragma GCC visibility pop

/// Calls from `allocator` are its own business, and never recorded.
protocol::AttachResult connect(const Settings& wanted, protocol::Origin origin, AddressRange allocator,
                               bool hasOwnMalloc);

bool fromAllocator(const void* caller);

/// The thread's budget does not cover `size`. `block` is null if the allocation failed. Returns whether it was
/// recorded.
bool noteAllocation(void* block, std::size_t size, const void* caller, ByteSampler& sampler = self.sampler);
void noteFailure(std::size_t size, const void* caller);
/// Before the real call, since another thread may be given the address the moment it is free.
void noteFree(void* block);

/// Before a call that may move a block (`length` 0) or a mapping. If true, the outcome must be noted.
bool noteHold(void* address, std::size_t length);
void noteHoldEnded(void* address, std::size_t length, bool unmoved);
void noteMap(void* address, std::size_t length, const void* caller);
void noteRemap(void* address, std::size_t length, const void* caller);
void noteUnmap(void* address, std::size_t length, const void* caller);

/// The middle of a text that is too long for a record is left out. Returns whether it was sent.
bool noteText(Record type, std::string_view text);
void noteThreadName(pthread_t thread, const char* name);
/// Before a seccomp filter is installed.
void noteSandbox();
void noteExec(bool starting);
void noteModuleUnloaded();

} // namespace tidemark::agent
