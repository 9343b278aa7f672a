#include "model/runtimes/node/capture.h"

namespace tidemark::node {
namespace {

/// What is read at once of young pages, and again of old ones.
constexpr Address kStretch = 8 * kKiB;
constexpr int kMostTriesForYoung = 6;
/// A heap that needs more has been collected since it was copied.
constexpr std::size_t kMostRecoveries = 50'000;

/// With some more for the pages that come while it is copied.
Bytes roomFor(const std::vector<Page>& pages) {
    Bytes sum = 0;
    for (const Page& page : pages)
        sum += Bytes(page.end - page.start);
    return sum + sum / 8 + 16 * kMiB;
}

/// A full collection gives up the pages that it has emptied. That of a large object goes without moving anything.
bool hasLostPages(const std::vector<Page>& before, const std::vector<Page>& after) {
    return std::ranges::any_of(before, [&](const Page& page) {
        const auto same = std::ranges::lower_bound(after, page.start, {}, &Page::start);
        return page.isOld() && page.end - page.start == kPageAlignment &&
               (same == after.end() || same->start != page.start || !same->isOld());
    });
}

/// While JavaScript calls out, its isolate points to the frame that did. A thread that waits in its event loop has
/// none, and the buffers on its stack are full of the words of calls that have returned.
bool isInACall(const RootWords& roots, const Stack& stack) {
    constexpr Value kLargestMarker = 128;
    return std::ranges::any_of(roots.isolate, [&](Address frame) {
        if (frame <= stack.start || frame >= stack.end || frame % 8 != 0)
            return false;
        const Value caller = roots.stack[(frame - stack.start) / 8];
        const Value kind = roots.stack[(frame - stack.start) / 8 - 1];
        return caller > frame && caller < stack.end && (isPointer(kind) || (kind > 0 && kind < kLargestMarker));
    });
}

} // namespace

Capture::Capture(const Layout& layout, const ProcessImage& image, const ProcessImage::Memory& memory,
                 const Isolate& isolate, CensusBudget& budget)
    : m_image(image), m_memory(memory), m_isolate(isolate), m_budget(budget), m_firstPages(ownPages()),
      m_copy(memory, budget, roomFor(m_firstPages)), m_objects(layout, m_copy) {}

std::vector<Page> Capture::ownPages() {
    std::vector<Page> pages = pagesIn(m_image.mappings(), m_memory, m_budget);
    std::erase_if(pages,
                  [&](const Page& page) { return page.isSpare || (page.heap != 0 && page.heap != m_isolate.heap()); });
    return pages;
}

Bytes Capture::oldBytes() const {
    return allocatedIn(m_firstPages, m_isolate.heap());
}

void Capture::findYoungPointers(Address start, Address end) {
    const auto words = m_copy.wordsFrom(start);
    for (std::size_t i = 0; i < std::min<std::size_t>(words.size(), (end - start) / 8); ++i) {
        if (isYoung(words[i])) {
            const Address stretch = (start + 8 * i) / kStretch * kStretch;
            m_pointToYoung.insert(stretch);
            i = (stretch + kStretch - start) / 8 - 1;
        }
    }
}

/// Those that are new, or that objects have been put into. False if there is no room for them.
bool Capture::copyOldPages(const std::vector<Page>& pages) {
    std::vector<const Page*> changed;
    for (const Page& page : pages) {
        const auto [known, isNew] = m_pages.emplace(page.start / kPageAlignment + 1);
        if (page.isYoung())
            m_mayBeYoung.set(page.start / kPageAlignment % kFilterBits);
        else if (isNew || known.isYoung() || known.end != page.end || known.allocated != page.allocated ||
                 known.highWater != page.highWater)
            changed.push_back(&page);
        if (isNew && page.heap == 0)
            m_readOnly.push_back(page.start / kPageAlignment);
        if ((isNew || known.end != page.end) && !m_copy.reserve(page.start, page.end / 8 * 8))
            return false;
        known = page;
    }
    for (const Page* page : changed) {
        m_copy.reread(page->start, Bytes(page->end - page->start));
        findYoungPointers(page->firstObject, page->end);
    }
    return true;
}

void Capture::copyYoungPart(Address start, Address end, const Page& page) {
    for (Address stretch = start / kStretch * kStretch; stretch < std::min(end, page.end); stretch += kStretch)
        if (m_youngCopied.emplace(stretch / kStretch + 1).second)
            m_copy.reread(stretch, kStretch);
}

/// Most young objects are garbage, so only what these pointers lead to is copied.
void Capture::copyYoungFrom(std::vector<Value> pointers) {
    constexpr Address kMostOfAnUnsizedObject = 1024;
    AddressMap<bool> seen;
    while (!pointers.empty()) {
        m_budget.step();
        const Value object = pointers.back();
        pointers.pop_back();
        if (!seen.emplace(object).second)
            continue;
        const Page& page = *pageOf(object);
        copyYoungPart(addressOf(object), addressOf(object) + kMostOfAnUnsizedObject, page);
        const auto words = m_objects.wordsOf(object);
        if (words.empty())
            continue;
        if (isYoung(pointerTo(words[0]))) // A scavenge has moved it there.
            pointers.push_back(pointerTo(words[0]));
        const Shape* shape = m_objects.shapeBy(words[0]);
        if (!shape || shape->role == Role::Free)
            continue;
        const auto own = words.first(m_objects.sizeOf(words, *shape));
        if (shape->role == Role::FlatString || shape->role == Role::Doubles || shape->role == Role::ByteArray)
            continue;
        copyYoungPart(addressOf(object), addressOf(object) + own.size_bytes(), page);
        std::ranges::copy_if(own, std::back_inserter(pointers), [&](Value word) { return isYoung(word); });
    }
}

void Capture::copyYoung(const Stack& stack) {
    m_youngCopied = {};
    std::vector<Value> pointers;
    const auto addYoungOf = [&](std::span<const Value> words) {
        std::ranges::copy_if(words, std::back_inserter(pointers), [&](Value word) { return isYoung(word); });
    };
    for (const Address stretch : m_pointToYoung) {
        m_copy.reread(stretch, kStretch);
        const auto words = m_copy.wordsFrom(stretch);
        addYoungOf(words.first(std::min<std::size_t>(words.size(), kStretch / 8)));
    }
    m_roots = {m_isolate.handles(m_memory, m_budget), m_isolate.ownWords(m_memory),
               std::vector<Value>((stack.end - stack.start) / 8)};
    readResident(m_memory, stack.start, m_roots.stack);
    if (stack.isBlocked && !isInACall(m_roots, stack))
        m_roots.stack.clear();
    for (const Handle& handle : m_roots.handles)
        if (!handle.isWeak)
            addYoungOf({&handle.value, 1});
    addYoungOf(m_roots.isolate);
    addYoungOf(m_roots.stack);
    copyYoungFrom(std::move(pointers));
}

bool Capture::take() {
    if (!copyOldPages(m_firstPages))
        return false;
    const Stack stack = m_isolate.stack(m_image, m_memory, m_budget);
    // After the last try the trace decides, by the pointers that lead nowhere.
    for (int tries = 0; tries < kMostTriesForYoung; ++tries) {
        const std::vector<Page> pages = ownPages();
        if (hasLostPages(m_firstPages, pages) || !copyOldPages(pages))
            return false;
        const auto young = std::ranges::find_if(
            pages, [](const Page& page) { return page.isYoung() && page.end - page.start == kPageAlignment; });
        const auto side = [&] {
            const std::uint64_t flags = young == pages.end() ? 0 : residentWords<1>(m_memory, young->flagsAt)[0];
            return flags & (Page::kFromSpace | Page::kToSpace);
        };
        const std::uint64_t before = side();
        copyYoung(stack);
        if (side() == before)
            break;
    }
    return true;
}

Value Capture::recover(Value pointer) {
    constexpr Bytes kSmallestObject = 16;
    constexpr Bytes kStartOfAMap = 48;
    const Page* page = pageOf(pointer);
    if (page && page->isYoung()) {
        pointer = pointerTo(m_objects.field(pointer, 0));
        page = isPointer(pointer) ? pageOf(pointer) : nullptr;
        if (page && m_objects.roleOf(pointer) != Role::Free)
            return pointer;
    }
    if (!page || page->isYoung() || ++m_recoveries > kMostRecoveries)
        return 0;
    m_copy.reread(addressOf(pointer), kSmallestObject);
    if (const Value map = m_objects.field(pointer, 0); isPointer(map) && m_objects.roleOf(map) == Role::Free)
        m_copy.reread(addressOf(map), kStartOfAMap);
    if (m_objects.roleOf(pointer) == Role::Free)
        return 0;
    const auto size = Bytes(8 * m_objects.sizeOf(m_objects.wordsOf(pointer), *m_objects.shapeOf(pointer)));
    if (size > kSmallestObject)
        m_copy.reread(addressOf(pointer) + kSmallestObject, size - kSmallestObject);
    return pointer;
}

} // namespace tidemark::node
