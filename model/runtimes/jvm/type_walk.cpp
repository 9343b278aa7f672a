#include "model/runtimes/jvm/type_walk.h"

namespace tidemark::jvm {

std::vector<Count> countByWalking(const std::vector<Space>& spaces, PageReader& reader, const ObjectLayout& layout,
                                  Classes& classes, CensusBudget& budget) {
    constexpr Address kReadAtOnce = 64 * kKiB;
    /// An object's size follows from no more than this much of it.
    constexpr Address kLongestHead = 512;
    std::vector<Count> counts(classes.all().size());
    std::vector<char> window(kReadAtOnce + kLongestHead);
    for (const Space& space : spaces) {
        Address first = 0;
        for (Address address = space.start; space.kind != Space::Kind::Eden && address < space.end;) {
            budget.step();
            if (first == 0 || address - first >= kReadAtOnce) {
                first = address;
                reader.read(first, std::span(window).first(std::min<Address>(window.size(), space.end - first)));
            }
            const auto at = [&]<typename Number>(Address offset, Number value) {
                std::memcpy(&value, &window[address - first + std::min(offset, kLongestHead - 8)], sizeof value);
                return value;
            };
            const Class* type = classes.at(layout.encoding.classOf(at(0, std::uint64_t()), at(8, std::uint64_t())));
            const Bytes size = type ? layout.sizeOf(*type, [&](Address offset) { return at(offset, 0U); }) : 0;
            // There are holes where threads have not filled their buffers yet.
            const bool fits = size > 0 && Address(size) <= space.end - address;
            if (fits && !type->name.starts_with("jdk.internal.vm.Filler"))
                counts[type->index] += {size, 1};
            address += fits ? size : layout.encoding.alignment;
        }
    }
    return counts;
}

} // namespace tidemark::jvm
