#include "model/system/tracing/thread_registers.h"

#include <cstring>
#include <elf.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <csignal>
#include <ucontext.h>
#endif

namespace tidemark::cpu {
namespace {

// The kernel's own results for a system call that is to be restarted, from linux/errno.h.
constexpr std::int64_t kFirstRestart = -512;
constexpr std::int64_t kRestartWhereItWas = -516;

} // namespace

bool willRestart(const SystemCall& call) {
    return call.number >= 0 && call.result <= kFirstRestart && call.result >= kRestartWhereItWas;
}

#if defined(__x86_64__)

namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSystemCallAndBack =
    "\x0F\x05"                                                    // syscall
    "\x58\x5F\x5E\x5A\x41\x5A\x41\x58\x41\x59"                    // pop rax, rdi, rsi, rdx, r10, r8, r9
    "\x59\x41\x5B"                                                // pop rcx, r11
    "\xC2\x80\x00"sv;                                             // ret, and step over the red zone
constexpr std::string_view kSignalReturn = "\x48\x89\xC7"         // mov rax, rdi
                                           "\xB8\x0F\x00\x00\x00" // mov SYS_rt_sigreturn, eax
                                           "\x0F\x05"sv;          // syscall
constexpr std::uint64_t kRedZone = 128;

template <typename T>
void put(std::string& bytes, std::size_t offset, const T& value) {
    std::memcpy(bytes.data() + offset, &value, sizeof value);
}

/// With an interrupted system call set to be made again, as the kernel would have done.
user_regs_struct resumed(user_regs_struct thread) {
    if (willRestart(systemCallOf(thread))) {
        thread.rip -= systemCallInstruction().size();
        thread.rax = thread.orig_rax;
    }
    return thread;
}

/// The vector registers as a signal frame has them: cut to the features in use, and marked at both ends.
std::string vectorsForFrame(std::string_view vectors) {
    constexpr std::size_t kMarkOffset = 464;
    constexpr std::size_t kLegacyBytes = 512;
    constexpr std::uint32_t kHeaderEnd = 576;
    std::string bytes(vectors);
    _fpx_sw_bytes mark{};
    if (bytes.size() >= kHeaderEnd) {
        std::memcpy(&mark.xstate_bv, bytes.data() + kLegacyBytes, sizeof mark.xstate_bv);
        mark.xstate_size = kHeaderEnd;
        for (unsigned feature = 2, size = 0, offset = 0, unused = 0; feature < 64; ++feature)
            if (mark.xstate_bv >> feature & 1 && __get_cpuid_count(0xD, feature, &size, &offset, &unused, &unused))
                mark.xstate_size = std::max(mark.xstate_size, offset + size);
        mark.xstate_bv |= 3; // The x87 and SSE registers, with their control words.
        mark.magic1 = FP_XSTATE_MAGIC1;
        mark.extended_size = mark.xstate_size + sizeof(std::uint32_t);
        bytes.resize(mark.extended_size);
        put(bytes, mark.xstate_size, std::uint32_t(FP_XSTATE_MAGIC2));
    }
    put(bytes, kMarkOffset, mark);
    return bytes;
}

} // namespace

SystemCall systemCallOf(const user_regs_struct& thread) {
    return {std::int64_t(thread.orig_rax), std::int64_t(thread.rax), thread.rsi};
}

void setSystemCall(user_regs_struct& thread, const SystemCall& call) {
    thread.orig_rax = call.number;
    thread.rax = call.result;
}

std::string_view systemCallInstruction() {
    return kSystemCallAndBack.substr(0, 2);
}

unsigned vectorRegisterSet() {
    return NT_X86_XSTATE;
}

std::string_view helperCode() {
    static const std::string code = (std::string(kSystemCallAndBack) += kSignalReturn).append(4, '\xCC');
    return code;
}

Detour systemCallDetour(const user_regs_struct& saved, std::uint64_t code, long number,
                        std::span<const std::uint64_t> arguments) {
    user_regs_struct r = resumed(saved);
    if (willRestart(systemCallOf(saved)) && systemCallOf(saved).result == kRestartWhereItWas)
        r.rax = SYS_restart_syscall;
    const std::uint64_t popped[] = {r.rax, r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9, r.rcx, r.r11, r.rip};
    unsigned long long* const slots[] = {&r.rdi, &r.rsi, &r.rdx, &r.r10, &r.r8, &r.r9};
    for (std::size_t i = 0; i < arguments.size(); ++i)
        *slots[i] = arguments[i];
    r.rip = code;
    r.rsp -= kRedZone + sizeof popped;
    setSystemCall(r, {-1, number}); // Or the kernel would restart an interrupted call at the new address.
    return {r, r.rsp, {reinterpret_cast<const char*>(popped), sizeof popped}};
}

Detour returnDetour(const user_regs_struct& saved, std::string_view vectors, std::uint64_t signalMask,
                    std::uint64_t code, std::uint64_t stackTop) {
    constexpr std::size_t kVectorsOffset = 1024 + 8; // The frame starts 8 bytes below a multiple of 64.
    constexpr std::uint64_t kDirectionFlag = 0x400;
    const std::string vectorBytes = vectorsForFrame(vectors);
    const std::uint64_t frame = ((stackTop - vectorBytes.size()) & ~std::uint64_t(63)) - kVectorsOffset;
    const user_regs_struct r = resumed(saved);
    const unsigned long long inFrameOrder[] = {r.r8,
                                               r.r9,
                                               r.r10,
                                               r.r11,
                                               r.r12,
                                               r.r13,
                                               r.r14,
                                               r.r15,
                                               r.rdi,
                                               r.rsi,
                                               r.rbp,
                                               r.rbx,
                                               r.rdx,
                                               r.rax,
                                               r.rcx,
                                               r.rsp,
                                               r.rip,
                                               r.eflags,
                                               r.cs | r.ss << 48};
    ucontext_t context{};
    context.uc_stack.ss_flags = -1; // Invalid, so the kernel leaves the alternate stack as it is.
    std::memcpy(context.uc_mcontext.gregs, inFrameOrder, sizeof inFrameOrder);
    context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(frame + kVectorsOffset);
    std::memcpy(&context.uc_sigmask, &signalMask, sizeof signalMask);
    static_assert(8 + sizeof context <= kVectorsOffset);

    Detour detour{saved, frame, std::string(kVectorsOffset, '\0') + vectorBytes};
    detour.registers.rip = code + kSystemCallAndBack.size();
    detour.registers.rsp = frame + 8;
    detour.registers.eflags &= ~kDirectionFlag;
    setSystemCall(detour.registers, {});
    put(detour.bytes, 0, detour.registers.rip);
    put(detour.bytes, 8, context);
    return detour;
}

user_regs_struct callBefore(const Detour& back, std::uint64_t function, std::span<const std::uint64_t> arguments) {
    user_regs_struct r = back.registers;
    unsigned long long* const slots[] = {&r.rdi, &r.rsi, &r.rdx, &r.rcx, &r.r8, &r.r9};
    for (std::size_t i = 0; i < arguments.size(); ++i)
        *slots[i] = arguments[i];
    r.rip = function;
    r.rsp = back.address;
    return r;
}

bool hasReturned(const user_regs_struct& thread, const Detour& back, std::uint64_t& result) {
    result = thread.rdi;
    return thread.rip == back.registers.rip + kSignalReturn.size() && thread.rsp == back.registers.rsp;
}

#else

SystemCall systemCallOf(const user_regs_struct&) {
    return {};
}
void setSystemCall(user_regs_struct&, const SystemCall&) {}
std::string_view systemCallInstruction() {
    return {};
}
unsigned vectorRegisterSet() {
    return 0;
}
std::string_view helperCode() {
    return {};
}
Detour systemCallDetour(const user_regs_struct&, std::uint64_t, long, std::span<const std::uint64_t>) {
    return {};
}
Detour returnDetour(const user_regs_struct&, std::string_view, std::uint64_t, std::uint64_t, std::uint64_t) {
    return {};
}
user_regs_struct callBefore(const Detour&, std::uint64_t, std::span<const std::uint64_t>) {
    return {};
}
bool hasReturned(const user_regs_struct&, const Detour&, std::uint64_t&) {
    return true;
}

#endif

} // namespace tidemark::cpu
