#include "model/runtimes/python/variables.h"

#include "model/runtimes/python/extension_memory.h"
#include "model/runtimes/python/frames.h"
#include "model/runtimes/python/roots.h"

#include <fmt/format.h>
#include <set>

namespace tidemark::python {
namespace {

/// These take some tens of milliseconds. Breadth first, the large blocks of a table are among the first.
constexpr std::size_t kMostObjectsOfAVariable = 10'000;
constexpr std::size_t kMostObjectsOfAll = 60'000;
constexpr std::size_t kObjectsOfALateVariable = 500;

class VariableReader {
public:
    VariableReader(Objects& objects, std::span<const SampledBlock> samples) : m_objects(objects) {
        for (const SampledBlock& sample : samples)
            m_unclaimed.emplace(sample.address).first = &sample;
    }

    void follow(const std::string& name, Address value);
    std::vector<HeldByVariable> take() && { return std::move(m_held); }

private:
    void claim(Address allocation);

    Objects& m_objects;
    AddressMap<const SampledBlock*> m_unclaimed;
    AddressMap<bool> m_seen;
    std::size_t m_visited = 0;
    std::map<StackId, Bytes> m_claimed; ///< By the variable at hand.
    std::vector<HeldByVariable> m_held;
};

/// The program's definitions lead to all the rest of it.
bool isData(const Type& type) {
    return type.form != Form::Type && type.form != Form::Module && type.form != Form::Function &&
           type.form != Form::Code && type.form != Form::Frame && type.form != Form::WeakReference && !type.eventLoop;
}

void VariableReader::claim(Address allocation) {
    if (const SampledBlock* sample = nullptr; allocation != 0 && m_unclaimed.take(allocation, sample))
        m_claimed[sample->stack] += sample->amount.bytes;
}

void VariableReader::follow(const std::string& name, Address value) {
    const std::size_t most = m_visited < kMostObjectsOfAll ? kMostObjectsOfAVariable : kObjectsOfALateVariable;
    std::vector<Address> ahead;
    if (mayBePointer(value) && m_seen.emplace(value).second)
        ahead.push_back(value);
    std::vector<Address> referents;
    for (std::size_t next = 0; next < ahead.size(); ++next) {
        const Address object = ahead[next];
        const Type* type = m_objects.typeAt(object);
        if (!type)
            claim(object); // An extension's block.
        if (!type || !isData(*type))
            continue;
        referents.clear();
        m_objects.inspect(object, *type, referents);
        claim(object - m_objects.headerOf(*type));
        for (const Address buffer : m_objects.buffers())
            claim(buffer);
        // A large container's items come after the other parts of its holders, and are only looked up.
        const std::size_t room = referents.size() > most ? 0 : most;
        for (const Address referent : referents) {
            m_objects.memory().budget().step();
            if (ahead.size() >= room)
                claim(referent);
            else if (mayBePointer(referent) && m_seen.emplace(referent).second)
                ahead.push_back(referent);
        }
    }
    m_visited += ahead.size();
    for (const auto& [stack, bytes] : std::exchange(m_claimed, {}))
        m_held.push_back({name, stack, bytes});
}

/// Between two cells a kernel runs none of the user's code, and still has the user's names. 0 if it is no kernel.
Address globalsOfNotebook(Objects& objects, std::span<const CallStack> stacks) {
    const auto moduleIn = [&](Address dict, std::string_view name) -> Address {
        const Address module = dict != 0 ? objects.itemOf(dict, name) : 0;
        const Type* type = module != 0 ? objects.typeAt(module) : nullptr;
        return type && type->form == Form::Module ? objects.dictOf(module, *type) : 0;
    };
    for (const CallStack& stack : stacks)
        for (const Call& call : stack)
            if (const Address sys = moduleIn(call.globals, "sys"); sys != 0) {
                const Address main = moduleIn(objects.itemOf(sys, "modules"), "__main__");
                return main != 0 && isIPythons(objects.itemsOf(main)) ? main : 0;
            }
    return 0;
}

} // namespace

std::vector<HeldByVariable> readVariables(Objects& objects, std::span<const CallStack> stacks,
                                          std::span<const SampledBlock> samples, Glance glance) {
    if (glance == Glance::Quick)
        objects.limitItems(kMostObjectsOfAVariable + 1);
    std::vector<const Call*> calls;
    for (const CallStack& stack : stacks)
        for (const Call& call : stack)
            if (isUsersFile(objects.text(objects.memory().word(call.code + objects.layout().codeFile))))
                calls.push_back(&call);

    VariableReader reader(objects, samples);
    NameIndex names;
    std::vector<Address> dicts{globalsOfNotebook(objects, stacks)};
    std::ranges::transform(calls, std::back_inserter(dicts), &Call::globals);
    std::set<Address> modules{0};
    for (const Address dict : dicts) {
        if (!modules.insert(dict).second)
            continue;
        const std::string module = nameOfModule(objects, dict);
        std::vector<Attribute> globals = objects.itemsOf(dict);
        std::erase_if(globals,
                      [](const Attribute& each) { return each.name.starts_with("__") && each.name.size() > 3; });
        const bool ofIPython = isIPythons(globals);
        const auto history = std::ranges::stable_partition(
            globals, [&](const Attribute& each) { return !ofIPython || !isOutputHistory(each.name); });
        for (const auto& [name, value] : std::span(globals.begin(), history.begin()))
            if (!ofIPython || !isIPythonsOwn(name))
                reader.follow(fmt::format("{}.{}", module, name), value);
        for (const auto& [name, value] : history)
            reader.follow(owners::kOutputHistory.name, value);
    }
    for (const Call* call : calls) {
        const Owner function{objects.nameOfFunction(call->code, call->globals).qualified + "()", OwnerKind::Function};
        for (const auto& [name, value] : call->locals) {
            const OwnerId local = names.idOf(Owner{function.name + "." + name, OwnerKind::Local, names.idOf(function)});
            reader.follow(plainNameOf(names.all(), local), value);
        }
    }
    return std::move(reader).take();
}

} // namespace tidemark::python
