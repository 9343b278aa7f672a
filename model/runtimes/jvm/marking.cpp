#include "model/runtimes/jvm/marking.h"

#include <algorithm>
#include <thread>

namespace tidemark::jvm {
namespace {

constexpr int kMostRounds = 10;
/// Where no object is old, a round gains nothing from those before it.
constexpr int kMostRoundsInVain = 3;
constexpr Time kBetweenLooks = 2ms;
constexpr unsigned kStepsBetweenEpochs = 4096;
constexpr Bytes kCostOfAMarkedObject = 8;
/// An object whose class was loaded a moment ago, or whose header is not written yet, also looks like none.
constexpr std::size_t kDanglingInAnyHeap = 64;
constexpr std::size_t kObjectsForEachDangling = 1000;

template <typename Wanted>
std::vector<AddressRanges::Range> rangesOf(const std::vector<Space>& spaces, Wanted wanted) {
    std::vector<AddressRanges::Range> ranges;
    for (const Space& space : spaces)
        if (wanted(space))
            ranges.emplace_back(space.start, space.end);
    return ranges;
}

class Marker {
public:
    Marker(const RunningJvm& jvm, CopiedHeap& heap)
        : m_jvm(jvm), m_heap(heap), m_budget(jvm.memory.budget()), m_range(jvm.collector.range()),
          m_colours(jvm.collector.coloursReferences()), m_alive(heap.classes.loaders().size()) {}

    std::optional<Marked> run();

private:
    bool awaitQuiet();
    void checkEpoch() { m_torn = m_torn || m_jvm.collector.epoch() != m_epoch; }
    AddressRanges filledIn(const std::vector<Space>& spaces);
    /// False if the old objects are no longer where they were.
    bool keepFixed(const std::vector<Space>& spaces);
    void markFromRoots();
    void markFromGuesses();
    bool markFromLoaders();
    void finishRound();
    void drain();
    void drainStacks();

    Address root(std::uint64_t reference);
    Address resolved(LineCopy& copy, Address place);
    Object follow(LineCopy& copy, Address place);
    Object reach(Address address);
    Object readNewborn(Address address);
    bool looksLikeAnObject(const Object& object) const;
    void visit(const Object& object);
    void visitQueue(const Object& queue);
    void visitFrames(const Object& chunk);

    const RunningJvm& m_jvm;
    CopiedHeap& m_heap;
    CensusBudget& m_budget;
    const Mapping m_range;
    const bool m_colours;

    // These last through all rounds.
    std::optional<std::uint64_t> m_epochOfOld;
    bool m_fixedIsStale = false; ///< The copy of the old objects is from before a collection.
    std::vector<bool> m_alive;   ///< By loader.
    /// Where old objects refer to others than old ones. The second has those that only a guess leads to.
    std::array<std::vector<Address>, 2> m_exits;
    std::vector<Object> m_fixedEntries;
    std::vector<Object> m_revisited; ///< The old queues, and the old frames of virtual threads.
    std::size_t m_fixedObjects = 0;
    std::size_t m_danglingAmongFixed = 0;

    // These are of one round.
    Epoch m_epoch;
    bool m_torn = false;
    /// A word of a stack may be a number, or may have been left behind. So may all that it leads to.
    bool m_guessing = false;
    Marked m_marked;
    AddressRanges m_settled; ///< The objects that there were when it began. The copy may have a later one's place too.
    AddressRanges m_filled;  ///< The same, as of a later moment.
    std::vector<bool> m_seeded;
    std::vector<Object> m_movingAhead;
    std::vector<Object> m_fixedAhead;
    std::vector<Object> m_movingEntries;
    std::vector<Address> m_exitsAhead;
    std::vector<Address> m_guesses;
    std::vector<Address> m_beyondFilled;
    std::size_t m_dangling = 0;
    unsigned m_steps = 0;
};

bool Marker::awaitQuiet() {
    for (const Time deadline = monotonicNow() + m_jvm.patience; (m_epoch = m_jvm.collector.epoch()).busy;) {
        m_budget.check();
        if (monotonicNow() >= deadline)
            return false;
        std::this_thread::sleep_for(kBetweenLooks);
    }
    return true;
}

AddressRanges Marker::filledIn(const std::vector<Space>& spaces) {
    std::vector<AddressRanges::Range> gaps;
    for (const Mapping& unfilled : readUnfilled(m_jvm.vm, m_jvm.memory))
        gaps.emplace_back(unfilled.start, unfilled.end);
    return AddressRanges(rangesOf(spaces, [](const Space&) { return true; }), std::move(gaps));
}

bool Marker::keepFixed(const std::vector<Space>& spaces) {
    const AddressRanges fixed(rangesOf(spaces, [&](const Space& space) {
        if (space.kind != Space::Kind::Large)
            return space.kind == Space::Kind::Old;
        const Object large = m_heap.objectAt(m_heap.moving, space.start);
        return large && large.type->form == Form::References;
    }));
    checkEpoch();
    if (m_torn)
        return true;
    if (!m_epochOfOld) {
        m_epochOfOld = m_epoch.ofOld;
        m_heap.fixedRanges = fixed;
    }
    return m_epochOfOld == m_epoch.ofOld && std::ranges::all_of(m_heap.fixedRanges.all(), [&](const auto& range) {
               return fixed.contains(range.first, range.second - range.first);
           });
}

Address Marker::resolved(LineCopy& copy, Address place) {
    if (m_colours)
        if (const auto reference = copy.get<std::uint64_t>(place); reference != 0 && reference < CopiedHeap::kResolved)
            copy.set(place, m_jvm.collector.resolve(reference) | CopiedHeap::kResolved);
    return m_heap.referenceAt(copy, place);
}

Address Marker::root(std::uint64_t reference) {
    const Address address = m_jvm.collector.resolve(reference);
    reach(address);
    return address;
}

Object Marker::follow(LineCopy& copy, Address place) {
    const Address target = resolved(copy, place);
    if (target == 0)
        return {};
    if (&copy != &m_heap.fixed)
        return reach(target);
    if (m_heap.fixedRanges.contains(target)) { // No later round comes this way again.
        const std::size_t before = m_dangling;
        const Object object = reach(target);
        m_danglingAmongFixed += m_dangling - before;
        return object;
    }
    m_exits[m_guessing].push_back(place);
    if (!m_fixedIsStale)
        return reach(target);
    m_exitsAhead.push_back(place);
    return {};
}

/// Only its own bytes are read again, since those around it may have notes.
Object Marker::readNewborn(Address address) {
    LineCopy& copy = m_heap.moving;
    copy.reread(address, m_heap.layout.encoding.compactHeaders ? 8 : 16);
    const Object object = m_heap.objectAt(copy, address);
    if (object)
        copy.reread(address, object.type->size);
    if (object && object.type->form != Form::Primitives && m_heap.fits(object))
        copy.reread(address + object.type->size, m_heap.sizeOf(object) - object.type->size);
    return object;
}

bool Marker::looksLikeAnObject(const Object& object) const {
    constexpr std::uint64_t kLockBits = 0b11;
    constexpr std::uint64_t kNeverSetInCompact = 0b111'1000'0100;
    const auto header = object.get<std::uint64_t>(0);
    const bool plausible =
        m_heap.layout.encoding.compactHeaders ? (header & kNeverSetInCompact) == 0 : header >> 47 == 0;
    return plausible && (header & kLockBits) != kLockBits && m_filled.contains(object.address, m_heap.sizeOf(object));
}

/// Returns it if it had not been reached before.
Object Marker::reach(Address address) {
    m_budget.step();
    if (++m_steps % kStepsBetweenEpochs == 0)
        checkEpoch();
    if (address < m_range.start || address >= m_range.end || address % 8 != 0) {
        m_torn |= address == Collector::kMoving && !m_guessing;
        m_dangling += address != 0 && !m_guessing;
        return {};
    }
    LineCopy& copy = m_heap.copyOf(address);
    const bool isFixed = &copy == &m_heap.fixed;
    if ((m_torn && !isFixed) || CopiedHeap::noteOf(copy, address) == CopiedHeap::kReached)
        return {};
    if (m_guessing && !m_filled.contains(address)) {
        m_beyondFilled.push_back(address);
        return {};
    }
    const AddressRanges& known = isFixed ? m_heap.fixedRanges : m_settled;
    const bool isNewborn = !known.contains(address);
    const Object object = isNewborn ? readNewborn(address) : m_heap.objectAt(copy, address);
    if (!object || !(isNewborn ? m_heap.fits(object) : known.contains(address, m_heap.sizeOf(object))) ||
        (m_guessing && !looksLikeAnObject(object)) || !m_heap.endsInMemory(object)) {
        m_dangling += !m_guessing;
        return {};
    }
    CopiedHeap::note(object, CopiedHeap::kReached);
    m_alive[object.type->loader] = true;
    ++(isFixed ? m_fixedObjects : m_marked.objects);
    if (object.type->form != Form::Primitives) {
        m_budget.take(kCostOfAMarkedObject);
        (isFixed ? m_fixedAhead : m_movingAhead).push_back(object);
    }
    return object;
}

/// Its first node may be taken off at any moment, and then no longer leads to the rest. So the list is read at once.
void Marker::visitQueue(const Object& queue) {
    constexpr int kMostLooksAtTheHead = 4;
    const Address head = queue.address + m_heap.classes.offsetOf(*queue.type, "head");
    bool lost = head != queue.address;
    for (int tries = 0; lost && tries < kMostLooksAtTheHead; ++tries) {
        queue.copy->reread(head, m_heap.layout.encoding.referenceSize());
        Object node = reach(resolved(*queue.copy, head));
        const std::uint32_t next = node ? m_heap.classes.offsetOf(*node.type, "next") : 0;
        for (lost = false; node && next != 0; node = follow(*node.copy, node.address + next))
            lost = resolved(*node.copy, node.address + next) == node.address;
    }
}

void Marker::visitFrames(const Object& chunk) {
    const Encoding& encoding = m_heap.layout.encoding;
    const auto [start, end] = m_heap.framesOf(chunk);
    if (chunk.copy == &m_heap.fixed && m_fixedIsStale)
        chunk.copy->reread(start, end - start);
    const auto guess = [&](Address address) {
        if (m_range.contains(address)) {
            m_budget.take(sizeof address);
            m_guesses.push_back(address);
        }
    };
    for (Address place = start; place < end; place += 8) {
        m_budget.step();
        auto word = chunk.copy->get<std::uint64_t>(place);
        if (m_colours) {
            word = m_jvm.collector.resolveSaved(word);
            chunk.copy->set(place, word);
        }
        guess(word);
        if (encoding.narrowReferences) {
            guess(encoding.widened(std::uint32_t(word)));
            guess(encoding.widened(std::uint32_t(word >> 32)));
        }
    }
}

void Marker::visit(const Object& object) {
    LineCopy& copy = *object.copy;
    const bool isFixed = &copy == &m_heap.fixed;
    const Form form = object.type->form;
    // Its numbers are needed too, and can only be read now.
    for (Address line = object.address | (LineCopy::kLine - 1); line + 1 < object.address + object.type->size;
         line += LineCopy::kLine)
        copy.at(line + 1);
    if (form == Form::LinkedQueue)
        visitQueue(object);
    if (form == Form::Final)
        resolved(copy, object.address + m_heap.layout.nextReference);
    m_heap.forEachPlace(object, [&](Address place) { follow(copy, place); });
    if (form == Form::Soft)
        follow(copy, object.address + m_heap.layout.referent);
    if (form == Form::ThreadEntry || form == Form::WeakEntry)
        (isFixed ? m_fixedEntries : m_movingEntries).push_back(object);
    if (form == Form::StackChunk)
        visitFrames(object);
    if (isFixed && (form == Form::StackChunk || form == Form::LinkedQueue))
        m_revisited.push_back(object);
}

/// The young objects come first. They may be the only way to old ones, whose marking outlasts a collection.
void Marker::drainStacks() {
    while (!m_movingAhead.empty() || !m_fixedAhead.empty()) {
        std::vector<Object>& ahead = m_movingAhead.empty() ? m_fixedAhead : m_movingAhead;
        const Object object = ahead.back();
        ahead.pop_back();
        if (!m_torn || &ahead == &m_fixedAhead)
            visit(object);
    }
}

void Marker::drain() {
    do {
        std::vector<Address> exits = std::exchange(m_exitsAhead, {});
        if (!m_torn) {
            std::ranges::sort(exits);
            m_heap.fixed.reread(exits, m_heap.layout.encoding.referenceSize());
            for (const Address place : exits)
                reach(resolved(m_heap.fixed, place));
        }
        drainStacks();
    } while (!m_exitsAhead.empty() || markFromLoaders());
}

/// A loader keeps all its classes, and is kept by any of them or of their instances. Returns whether one was new.
bool Marker::markFromLoaders() {
    TargetMemory& memory = m_jvm.memory;
    const auto held = [&](Address handle) { return handle == 0 ? 0 : memory(handle); };
    bool any = false;
    for (std::size_t index = 0; index < m_seeded.size() && !m_torn; ++index) {
        const Loader& loader = m_heap.classes.loaders()[index];
        if (m_seeded[index] || loader.classes.empty())
            continue;
        const Address keeper = loader.ofOneClass ? loader.classes.front()->mirrorHandle : loader.handle;
        if (!m_alive[index] && !loader.isBoot() && m_heap.noteOf(m_jvm.collector.resolve(held(keeper))) == 0)
            continue;
        any = m_seeded[index] = m_alive[index] = true;
        m_marked.loaders[index] = root(held(loader.handle));
        for (const Class* type : loader.classes) {
            m_marked.mirrors[type->index] = root(held(type->mirrorHandle));
            m_marked.constants[type->index] = root(held(type->constantsHandle));
        }
    }
    return any;
}

void Marker::markFromRoots() {
    m_guessing = false;
    m_seeded.assign(m_alive.size(), false);
    m_marked.loaders.resize(m_alive.size());
    m_marked.mirrors.resize(m_heap.classes.all().size());
    m_marked.constants.resize(m_heap.classes.all().size());
    for (const Object& object : m_revisited) {
        if (object.type->form == Form::StackChunk)
            visitFrames(object);
        else
            visitQueue(object);
    }
    for (JavaThread& thread : m_marked.threads)
        thread.object = root(thread.object);
    for (const std::uint64_t reference : readHandles(m_jvm.memory, m_jvm.handles.ofJni))
        m_marked.ofJni.push_back(root(reference));
    for (const std::uint64_t reference : readHandles(m_jvm.memory, m_jvm.handles.ofVm))
        m_marked.ofVm.push_back(root(reference));
    markFromLoaders();
    m_exitsAhead = m_exits[0];
    drain();
}

void Marker::markFromGuesses() {
    constexpr int kMostLooksAtWhatIsFilled = 3;
    m_guessing = true;
    m_exitsAhead = m_exits[1];
    for (JavaThread& thread : m_marked.threads) {
        m_jvm.collector.resolveLocals(thread.locals);
        m_guesses.insert(m_guesses.end(), thread.locals.begin(), thread.locals.end());
    }
    for (int looks = 0; !m_torn;) {
        for (const Address address : std::exchange(m_guesses, {}))
            if (m_filled.contains(address))
                reach(address);
        drain();
        if (!m_guesses.empty())
            continue;
        // These are either new objects, or what garbage refers to in a space that has been emptied.
        if (m_beyondFilled.empty() || looks++ == kMostLooksAtWhatIsFilled)
            break;
        m_filled = filledIn(m_jvm.collector.spaces());
        m_guesses = std::exchange(m_beyondFilled, {});
    }
    m_guesses.clear();
    m_beyondFilled.clear();
}

/// Reads the rest of what is needed of the young objects: which of them are keys, and the names of the threads.
void Marker::finishRound() {
    std::vector<Address> keys;
    for (const Object& entry : m_fixedEntries)
        if (const Address place = entry.address + m_heap.layout.referent;
            m_fixedIsStale && !m_heap.fixedRanges.contains(resolved(m_heap.fixed, place)))
            keys.push_back(place);
    std::ranges::sort(keys);
    m_heap.fixed.reread(keys, m_heap.layout.encoding.referenceSize());
    for (const auto* entries : {&m_fixedEntries, &m_movingEntries}) {
        for (const Object& entry : *entries) {
            resolved(*entry.copy, entry.address + m_heap.layout.referent);
            if (entry.type->form == Form::ThreadEntry)
                m_marked.threadEntries.push_back(entry);
        }
    }
    for (JavaThread& thread : m_marked.threads)
        thread.name = m_heap.text(m_heap.field(m_heap.reached(thread.object), "name"));
    m_marked.objects += m_fixedObjects;
}

std::optional<Marked> Marker::run() {
    for (int round = 0, vain = 0; round < kMostRounds; ++round) {
        const Epoch before = m_epoch;
        if (!awaitQuiet())
            return {};
        if (round > 0 && m_epoch == before) // The collector is moving objects while the program runs.
            std::this_thread::sleep_for(m_jvm.patience / kMostRounds / 4);
        m_torn = false;
        m_dangling = m_danglingAmongFixed;
        m_heap.moving.clear();
        m_movingEntries.clear();
        m_jvm.memory.forgetAll();
        // In this order, all that a stack refers to lies in what is filled.
        m_marked = {readThreads(m_jvm.vm, m_jvm.memory, m_jvm.direct, m_heap.layout.encoding, m_jvm.collector)};
        const std::vector<Space> spaces = m_jvm.collector.spaces();
        m_filled = m_settled = filledIn(spaces);
        if (!keepFixed(spaces))
            return {};
        if (m_torn)
            continue;
        markFromRoots();
        markFromGuesses();
        if (!m_torn)
            finishRound();
        checkEpoch();
        if (!m_torn) {
            const bool sound = m_dangling <= kDanglingInAnyHeap + m_marked.objects / kObjectsForEachDangling;
            return sound ? std::optional(std::move(m_marked)) : std::nullopt;
        }
        m_fixedIsStale = true;
        if (m_fixedObjects == 0 && ++vain == kMostRoundsInVain)
            break;
    }
    return {};
}

} // namespace

std::optional<Marked> markReachable(const RunningJvm& jvm, CopiedHeap& heap) {
    return Marker(jvm, heap).run();
}

} // namespace tidemark::jvm
