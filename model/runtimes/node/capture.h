// Copies one isolate's heap while it runs.
//
// Old objects stay where they are until a full collection, so they are copied at leisure. Young ones move at each
// scavenge, many times a second. So the pointers to them, and they themselves, are copied last and in one short go.
#pragma once

#include "model/runtimes/node/isolate.h"
#include "model/runtimes/node/objects.h"
#include "model/runtimes/node/pages.h"

#include <bitset>
#include <set>

namespace tidemark::node {

/// Where a trace starts. Any of these words may be no pointer.
struct RootWords {
    std::vector<Handle> handles;
    std::vector<Value> isolate;
    std::vector<Value> stack; ///< In rising order, so the latest call comes first.
};

class Capture {
public:
    /// All must outlive this. Throws NoRoom if the budget has none for the copy.
    Capture(const Layout& layout, const ProcessImage& image, const ProcessImage::Memory& memory, const Isolate& isolate,
            CensusBudget& budget);

    /// False if a full collection moved objects meanwhile.
    bool take();

    Objects& objects() { return m_objects; }
    const RootWords& roots() const { return m_roots; }
    Bytes oldBytes() const;
    bool sawSwap() const { return m_copy.sawSwap(); }

    /// V8's constants, which belong to no heap.
    bool isReadOnly(Value pointer) const {
        return std::ranges::find(m_readOnly, pointer / kPageAlignment) != m_readOnly.end();
    }
    bool isInHeap(Value pointer) { return pageOf(pointer) != nullptr; }
    /// For a pointer at which the copy has no object. Gives where a scavenge was moving it to, or reads an old object
    /// that is newer than the copy. 0 if neither helps.
    Value recover(Value pointer);

private:
    std::vector<Page> ownPages();
    const Page* pageOf(Value pointer) { return m_pages.find(pointer / kPageAlignment + 1); }
    bool isYoung(Value word) {
        const Page* page =
            isPointer(word) && m_mayBeYoung[word / kPageAlignment % kFilterBits] ? pageOf(word) : nullptr;
        return page && page->isYoung();
    }
    bool copyOldPages(const std::vector<Page>& pages);
    void findYoungPointers(Address start, Address end);
    void copyYoungPart(Address start, Address end, const Page& page);
    void copyYoungFrom(std::vector<Value> pointers);
    void copyYoung(const Stack& stack);

    static constexpr std::size_t kFilterBits = 1 << 16;

    const ProcessImage& m_image;
    const ProcessImage::Memory& m_memory;
    const Isolate& m_isolate;
    CensusBudget& m_budget;
    std::vector<Page> m_firstPages;
    HeapCopy m_copy;
    Objects m_objects;
    AddressMap<Page> m_pages; ///< By their numbers, from 1.
    std::bitset<kFilterBits> m_mayBeYoung;
    std::vector<Address> m_readOnly;
    std::set<Address> m_pointToYoung; ///< Where the old stretches begin that do.
    AddressMap<bool> m_youngCopied;   ///< By the number of each stretch.
    RootWords m_roots;
    std::size_t m_recoveries = 0;
};

} // namespace tidemark::node
