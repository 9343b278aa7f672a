#include "app/agent/threads.h"

#include "model/protocol/cpu.h"

#include <algorithm>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" void* __libc_stack_end; // NOLINT(bugprone-reserved-identifier)

namespace tidemark::agent {
namespace {

/// The kernel places no other mapping this close below the main thread's stack.
constexpr std::uintptr_t kStackGap = 64 << 20;
/// A thread's record lies at the top of its stack, and no further from the end than this.
constexpr std::uintptr_t kRecordToEnd = 16 << 10;

bool recordsHaveIds = false;
std::uint32_t firstId = 0;
AddressRange mainStack;

std::uint32_t idInRecord(pthread_t thread) {
    return thread ? *reinterpret_cast<const std::uint32_t*>(thread + cpu::kThreadIdOffset) : 0;
}

} // namespace

void learnThreadLayout() {
    firstId = std::uint32_t(syscall(SYS_gettid));
    // Before glibc 2.34, a program without libpthread leaves its first thread's id at 0.
    const std::uint32_t recorded = idInRecord(pthread_self());
    recordsHaveIds = cpu::kSupported && (recorded == firstId || recorded == 0);
    rlimit size{};
    getrlimit(RLIMIT_STACK, &size);
    const std::uintptr_t end = (reinterpret_cast<std::uintptr_t>(__libc_stack_end) | 4095) + 1;
    mainStack = {end - std::min<std::uintptr_t>(size.rlim_cur, kStackGap), end};
}

std::uint32_t idOf(pthread_t thread) {
    if (!recordsHaveIds)
        return thread == pthread_self() ? std::uint32_t(syscall(SYS_gettid)) : 0;
    const std::uint32_t recorded = idInRecord(thread);
    return recorded ? recorded : firstId;
}

/// The record's fields move between releases, but only the stack's start and its size, in whole pages, enclose
/// the record so closely.
AddressRange ownStack() {
    const std::uintptr_t record = pthread_self();
    const std::span words(reinterpret_cast<const std::uintptr_t*>(record), record ? cpu::kThreadRecordBytes / 8 : 0);
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
        const AddressRange stack{words[i], words[i] + words[i + 1]};
        if (stack.start != 0 && words[i + 1] % 4096 == 0 && stack.start < record &&
            stack.end >= record + cpu::kThreadRecordBytes && stack.end <= record + kRecordToEnd)
            return stack;
    }
    return mainStack;
}

} // namespace tidemark::agent
