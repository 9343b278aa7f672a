#include "model/runtimes/graph/large_arrays.h"

namespace tidemark {

std::span<std::uint64_t> reserveZeros(std::size_t words, CensusBudget& budget) {
    budget.take(Bytes(8 * words));
    void* memory = mmap(nullptr, 8 * words, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        throw Error("the recorder has no memory for a census");
    madvise(memory, 8 * words, MADV_HUGEPAGE);
    return {static_cast<std::uint64_t*>(memory), words};
}

void releaseZeros(std::span<std::uint64_t> words) {
    munmap(words.data(), words.size_bytes());
}

} // namespace tidemark
