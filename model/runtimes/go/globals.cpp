#include "model/runtimes/go/globals.h"

#include "model/runtimes/go/machine_code.h"
#include "model/runtimes/go/names.h"

#include <set>

namespace tidemark::go {
namespace {

bool isScanned(const FunctionTable& table, Address address) {
    return std::ranges::any_of(table.scannedData(), [&](const Mapping& data) { return data.contains(address); });
}

class StaticObjectFinder {
public:
    StaticObjectFinder(std::span<const Global> globals, const FunctionTable& table, TypeTable& types,
                       TargetMemory& memory)
        : m_table(table), m_types(types), m_memory(memory) {
        for (const Global& global : globals) {
            m_all.try_emplace(global.address, global);
            m_symbols.insert(global.address);
        }
    }

    std::vector<Global> all();

private:
    static constexpr int kDeepest = 8;

    void follow(const Global& from, Address pointer, const Type* type, int depth);
    void search(const Global& part, int depth);

    const FunctionTable& m_table;
    TypeTable& m_types;
    TargetMemory& m_memory;
    std::map<Address, Global> m_all;
    std::set<Address> m_symbols;
};

void StaticObjectFinder::follow(const Global& from, Address pointer, const Type* type, int depth) {
    if (pointer % 8 != 0 || !isScanned(m_table, pointer))
        return;
    // It must not be a variable itself, or a field of one.
    const auto& [start, home] = *std::prev(m_all.upper_bound(pointer));
    if ((start == pointer && !home.package.empty()) || (home.type && pointer - start < home.type->size) ||
        (!home.name.empty() && !home.type && m_symbols.contains(start)))
        return;
    const Global object{pointer, from.name, from.package, from.user, type};
    m_all[pointer] = object;
    search(object, depth + 1);
}

void StaticObjectFinder::search(const Global& part, int depth) {
    using enum Type::Kind;
    m_memory.budget().step();
    if (depth > kDeepest || (part.type && part.type->slots.empty()))
        return;
    const Address first = m_memory.word(part.address);
    const Type::Kind kind = part.type ? part.type->kind : Any;
    if (kind == Struct) {
        for (const Type::Field& field : part.type->fields)
            search({part.address + field.offset, part.name.empty() ? "" : part.name + "." + field.name, part.package,
                    part.user, field.type},
                   depth + 1);
    } else if (kind == Any || kind == Interface) {
        const Type* boxed = m_types.at(m_memory, first);
        if (boxed = boxed ? boxed : m_types.ofMethodTable(m_memory, first); boxed)
            follow(part, m_memory.word(part.address + 8), boxed->kind == Pointer ? boxed->element : boxed, depth);
        else
            follow(part, first, nullptr, depth);
    } else if (kind == Pointer || kind == Slice) {
        follow(part, first, kind == Pointer ? part.type->element : nullptr, depth);
    }
}

std::vector<Global> StaticObjectFinder::all() {
    for (const Mapping& data : m_table.scannedData())
        m_all.try_emplace(data.start, Global{data.start});
    std::vector<Global> globals;
    const auto list = [&] {
        globals.clear();
        for (const auto& [address, global] : m_all)
            globals.push_back(global);
    };
    list();
    for (const Global& global : globals)
        if (!global.package.empty())
            search(global, 0);
    list();
    for (const Global& global : globals)
        if (const Address end = global.type ? (global.address + global.type->size + 7) / 8 * 8 : 0;
            isScanned(m_table, end))
            m_all.try_emplace(end, Global{end});
    list();
    return globals;
}

} // namespace

std::vector<Global> globalsInSymbols(const FunctionTable& table, const ElfFile& program) {
    std::map<Address, Global> found;
    for (const ElfFile::Symbol& symbol : program.symbols(true)) {
        if (!symbol.isData || symbol.size < 8 || !isScanned(table, symbol.address))
            continue;
        found[symbol.address] = {symbol.address, withoutPaths(symbol.name), std::string(packageOf(symbol.name))};
        if (const Address end = symbol.address + symbol.size; isScanned(table, end))
            found.try_emplace(end, Global{end});
    }
    std::vector<Global> globals;
    globals.reserve(found.size());
    for (auto& [address, global] : found)
        globals.push_back(std::move(global));
    return globals;
}

std::vector<Global> globalsInCode(TargetMemory& memory, const FunctionTable& table, const ElfFile& program) {
    constexpr Address kPiece = kMiB;
    constexpr Address kLongestInstruction = 7;
    constexpr std::size_t kMostUsers = 4;
    std::map<Address, std::vector<Address>> users;
    for (Address start = table.code().start; start < table.code().end; start += kPiece) {
        memory.budget().check();
        const Code code{start, program.bytesAt(start, kPiece + kLongestInstruction)};
        if (code.bytes.empty())
            break;
        for (std::size_t place = 0; place + kLongestInstruction < code.bytes.size(); ++place) {
            const auto opcode = static_cast<unsigned char>(code.bytes[place + 1]);
            if ((opcode & 0xF9) != kStore || opcode == 0x8F) // It is none of the three.
                continue;
            if (const Address variable = code.operand(place, opcode); variable % 8 == 0 && isScanned(table, variable))
                if (std::vector<Address>& places = users[variable]; places.size() < kMostUsers)
                    places.push_back(start + place);
        }
    }
    // A package's code comes before that of its importers, into which its own may be inlined.
    std::vector<Global> globals;
    for (const auto& [address, places] : users) {
        memory.budget().step();
        const std::string first = table.functionAt(memory, places.front());
        const auto usual = std::ranges::find_if(places, [&](Address place) {
            const std::string user = table.functionAt(memory, place);
            return packageOf(user) == packageOf(first) && user.find(".init") == std::string::npos;
        });
        globals.push_back({.address = address,
                           .package = std::string(packageOf(first)),
                           .user = (usual == places.end() ? places.front() : *usual) + kLongestInstruction});
    }
    return globals;
}

void addStaticObjects(std::vector<Global>& globals, const FunctionTable& table, TypeTable& types,
                      TargetMemory& memory) {
    globals = StaticObjectFinder(globals, table, types, memory).all();
}

} // namespace tidemark::go
