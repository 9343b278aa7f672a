#include "model/runtimes/native/named_fields.h"

#include <algorithm>

namespace tidemark::native {
namespace {

/// These keep the walk to a few milliseconds in any program.
constexpr std::size_t kMostVisits = 100'000;
constexpr int kMostPointers = 6;
constexpr int kDeepestField = 24;
/// What malloc's rounding can add to a record. A block with more to spare is an array, or something else.
constexpr std::uint64_t kMostSlack = 24;
constexpr std::uint64_t kSmallestMapped = 128 * kKiB;

bool fits(const Layout& layout, std::uint64_t room) {
    return layout.size <= room && room - layout.size <= (room >= kSmallestMapped ? 4096 + kMostSlack : kMostSlack);
}

/// Whether a value of type `part` has a pointer to a `whole`.
bool leadsTo(const Layout& part, const Layout& whole, int depth) {
    if (depth > kDeepestField)
        return false;
    if (part.kind != Layout::Pointer)
        return std::ranges::any_of(part.fields,
                                   [&](const auto& field) { return leadsTo(*field.layout, whole, depth + 2); });
    const Layout* target = part.target();
    if (target && target->kind == Layout::Record)
        return target->name == whole.name && target->size == whole.size;
    // Rc and Arc point to their counts, which the value follows.
    return target && target->kind == Layout::Wrapper && !target->fields.empty() &&
           target->fields.back().layout->name == whole.name;
}

bool hasRecord(const Layout& layout, int depth) {
    return layout.kind == Layout::Record || layout.kind == Layout::Pointer ||
           (depth < kDeepestField &&
            std::ranges::any_of(layout.fields, [&](const auto& field) { return hasRecord(*field.layout, depth + 1); }));
}

} // namespace

void FieldWalk::addGlobal(const std::string& name, Address address, const Layout& layout) {
    if (layout.kind != Layout::Opaque)
        visit(address, layout, {.name = name, .variable = name}, 0);
}

void FieldWalk::addLocal(const LocalValue& local) {
    const LocalVariable& variable = *local.variable;
    if (variable.layout->isNumber) // Its register may hold something else by now.
        return;
    const bool isPointer = variable.layout->kind == Layout::Pointer;
    // Of several pointers to one block, the outermost function's is the one that lasts.
    const bool repeats = isPointer && !variable.borrowed && !local.words.empty() &&
                         !m_pointedToByLocals.insert(local.words.front()).second;
    const std::string suffix = " " + variable.scope;
    visit(0, *variable.layout,
          {.name = variable.name,
           .suffix = suffix,
           .variable = variable.name + suffix,
           .rank = isPointer ? NamedField::LocalPointer : NamedField::OfLocal,
           .borrowed = variable.borrowed || repeats,
           .words = &local.words},
          0);
}

void FieldWalk::name(Address address, std::uint64_t size, const Path& path) {
    if (path.borrowed || path.name.empty() || (!path.words && !m_places.insert(address).second))
        return;
    NamedField field{path.name + path.suffix, path.variable, path.rank};
    if (field.variable == field.name)
        field.variable.clear();
    if (!path.words)
        field.place = {address, address + size};
    for (Address word = address / 8; path.words && word < std::min<Address>((address + size) / 8, path.words->size());
         ++word)
        field.values.push_back((*path.words)[word]);
    m_fields.push_back(std::move(field));
}

void FieldWalk::visit(Address address, const Layout& layout, const Path& path, int depth) {
    if (++m_visits > kMostVisits)
        return;
    if (layout.kind == Layout::Pointer) {
        name(address, layout.size, path);
        const Address value = !path.words                        ? m_memory.word(address)
                              : address / 8 < path.words->size() ? (*path.words)[address / 8]
                                                                 : 0;
        if (value % 8 == 0 && value != 0 && path.pointers < kMostPointers && m_memory.roomAt(value) > 0)
            m_ahead.push_back({value, layout.target(), path});
        return;
    }
    if (depth >= kDeepestField || !hasRecord(layout, 0))
        return name(address, layout.size, path);
    Path inner = path;
    if (layout.kind == Layout::Record && path.name.empty()) {
        inner.name = layout.name;
        inner.separator = layout.language == Layout::Cpp ? "::" : ".";
    }
    for (const Layout::Field& field : layout.fields) {
        Path step = inner;
        if (layout.kind == Layout::Record && !field.name.empty()) {
            // Rust calls the fields of a tuple __0 and so on.
            const bool numbered = layout.language == Layout::Rust && field.name.starts_with("__");
            step.name += inner.separator + field.name.substr(numbered ? 2 : 0);
            step.separator = ".";
        }
        visit(address + field.offset, *field.layout, step, depth + 1);
    }
}

void FieldWalk::enter(const Pointee& pointee) {
    const std::uint64_t room = m_memory.roomAt(pointee.address);
    const Layout* layout = m_memory.classAt(pointee.address);
    layout = layout ? layout : pointee.layout;
    if (!layout || !fits(*layout, room) || !hasRecord(*layout, 0) || m_records.contains(pointee.address))
        return;
    // A node of a list or a tree is one of many, which all belong to whoever has the first.
    const Layout* record = layout;
    for (int depth = 0; record->kind == Layout::Wrapper && depth < kDeepestField; ++depth)
        record = std::ranges::max(record->fields, {}, [](const auto& field) { return field.layout->size; }).layout;
    if (record->kind == Layout::Record && leadsTo(*record, *record, 0))
        return;
    m_records.insert(pointee.address);
    Path path = pointee.path;
    path.words = nullptr;
    path.borrowed = false;
    ++path.pointers;
    if (path.rank != NamedField::OfGlobal) {
        // Which local leads to a record changes from one moment to the next, and its class does not.
        path = {.rank = NamedField::OfLocal, .pointers = path.pointers};
    } else if (path.pointers > 1) {
        path.name.clear();
        path.suffix = " of " + path.variable;
    } else {
        path.separator = layout->language == Layout::Rust ? "." : "->";
    }
    visit(pointee.address, *layout, path, 0);
}

void FieldWalk::follow() {
    for (; !m_ahead.empty(); m_ahead.pop_front())
        enter(m_ahead.front());
}

} // namespace tidemark::native
