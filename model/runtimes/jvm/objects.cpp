#include "model/runtimes/jvm/objects.h"

#include "model/core/error.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/runtimes/jvm/flight_file.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::jvm {
namespace {

using Value = FlightFile::Value;

constexpr std::size_t kLongestPath = 200;
constexpr std::size_t kLongestChain = 8;

/// "byte[]" for "[B", and "java.util.Map" for "java/util/Map".
std::string typeName(std::string_view internal) {
    static const std::map<char, const char*> kPrimitives{{'B', "byte"},  {'C', "char"},   {'D', "double"},
                                                         {'F', "float"}, {'I', "int"},    {'J', "long"},
                                                         {'S', "short"}, {'Z', "boolean"}};
    const std::size_t dimensions = std::min(internal.find_first_not_of('['), internal.size());
    std::string name(internal.substr(dimensions));
    if (dimensions > 0 && name.size() == 1 && kPrimitives.contains(name[0]))
        name = kPrimitives.at(name[0]);
    else if (dimensions > 0 && name.size() > 2)
        name = name.substr(1, name.size() - 2);
    std::ranges::replace(name, '/', '.');
    for (std::size_t i = 0; i < dimensions; ++i)
        name += "[]";
    return name;
}

bool isStandard(std::string_view type) {
    return std::ranges::any_of(std::array{"java.", "javax.", "jdk.", "sun.", "com.sun."},
                               [&](const char* prefix) { return type.starts_with(prefix); }) ||
           (type.ends_with("[]") && type.find('.') == std::string_view::npos && std::islower(type.front()));
}

/// The file is not recorded, but follows from the class.
SourceFrame frameOf(const FlightFile& file, const Value& frame) {
    const std::string type = typeName(file.at(frame, "method.type.name.string").text);
    const std::size_t dot = type.rfind('.');
    std::string path = type.substr(0, type.find('$'));
    std::ranges::replace(path, '.', '/');
    return {type.substr(dot + 1) + "." + file.at(frame, "method.name.string").text,
            std::string(isStandard(type) ? kStandardLibrary : "") + path + ".java",
            std::max(0, int(file.at(frame, "lineNumber").number)),
            type.substr(0, dot),
            false,
            true};
}

std::vector<SourceFrame> stackOf(const FlightFile& file, const Value& event) {
    std::vector<SourceFrame> frames;
    for (const Value& frame : file.at(event, "stackTrace.frames").parts)
        frames.push_back(frameOf(file, frame));
    return frames;
}

struct Path {
    Owner owner = owners::kNotTraced;
    std::vector<std::string> types; ///< From the owner down.
};

std::string rootName(std::string_view description) {
    constexpr std::string_view kThread = "Thread Name: ";
    return description.starts_with(kThread) ? stacksOfThreads(description.substr(kThread.size()))
                                            : std::string(description);
}

/// The owner is the static field or thread-local value nearest to the object, followed by the program's own fields.
/// Failing that, it is the class at the root with such fields, or the root alone.
Path pathOf(const FlightFile& file, const Value& sample) {
    Path path;
    std::string fields;
    const Value* object = &file.at(sample, "object");
    for (std::size_t step = 0; step < kLongestPath; ++step) {
        const std::string type = typeName(file.at(*object, "type.name.string").text);
        if (path.types.empty() || path.types.front() != type)
            path.types.insert(path.types.begin(), type);
        const std::string& field = file.at(*object, "referrer.field.name").text;
        const Value& holder = file.at(*object, "referrer.object");
        const std::string& description = file.at(holder, "description").text;
        if (holder.parts.empty()) {
            if (const std::string& root = file.at(sample, "root.description").text;
                !file.at(sample, "root").parts.empty())
                path.owner = {root.empty() || !fields.empty() ? type + fields : rootName(root), OwnerKind::Local};
            break;
        }
        if (description.starts_with("Class Name: ") && !field.empty()) {
            path.owner = {
                fmt::format("{}.{}{}", typeName(description.substr(description.find(':') + 2)), field, fields)};
            break;
        }
        const std::string holderType = typeName(file.at(holder, "type.name.string").text);
        if (holderType == "java.lang.ThreadLocal$ThreadLocalMap$Entry") {
            path.owner = {fmt::format("ThreadLocal<{}>{}", type, fields), OwnerKind::Local};
            break;
        }
        // A field of a collection's item tells nothing of the collection, so only those above the last one are kept.
        if (isStandard(holderType))
            fields.clear();
        else if (const std::string link = "." + field; !field.empty() && !fields.starts_with(link))
            fields.insert(0, link);
        object = &holder;
    }
    return path;
}

} // namespace

bool holdsReferences(std::string_view type) {
    const bool ofPrimitives = type.find('.') == std::string_view::npos && isStandard(type) && !type.ends_with("[][]");
    return type.ends_with("[]") && !ofPrimitives;
}

std::map<std::string, Count> parseHistogram(std::string_view text) {
    const std::vector<std::string_view> lines = split(trimmed(text), '\n');
    if (!lines.back().starts_with("Total") || !text.ends_with('\n'))
        throw Error("its JVM's histogram of classes was cut off");
    std::map<std::string, Count> types;
    for (std::string_view line : lines) {
        const bool ranked = takeWord(line).ends_with(':');
        const auto count = parseInteger(takeWord(line));
        const auto bytes = parseInteger(takeWord(line));
        // The collector plugs the gaps in its regions with these.
        if (const std::string name = typeName(takeWord(line));
            ranked && count && bytes && !name.starts_with("jdk.internal.vm.Filler"))
            types[name] += {*bytes, *count};
    }
    return types;
}

std::map<int, std::vector<SourceFrame>> threadStartsIn(const FlightFile& file) {
    std::map<int, std::vector<SourceFrame>> starts;
    for (const Value* start : file.events("jdk.ThreadStart"))
        if (std::vector<SourceFrame> frames = stackOf(file, *start); !frames.empty())
            starts[int(file.at(*start, "thread.osThreadId").number)] = std::move(frames);
    return starts;
}

void addOldObjects(const FlightFile& file, Bytes gained, bool withOwners, HeapReading& reading) {
    for (const Value* statistics : file.events("jdk.DirectBufferStatistics"))
        reading.figures.sizes[runtime_heap::kBuffers] = file.at(*statistics, "memoryUsed").number;
    std::vector<const Value*> samples = file.events("jdk.OldObjectSample");
    // One without a root is garbage, unless the search for roots has found none at all.
    const auto rootless = [&](const Value* sample) { return file.at(*sample, "root").parts.empty(); };
    if (!std::ranges::all_of(samples, rootless))
        std::erase_if(samples, rootless);

    // Our own commands run on this thread.
    std::erase_if(samples, [&](const Value* sample) {
        return file.at(*sample, "eventThread.javaName").text == "Attach Listener";
    });
    reading.stacks.emplace();
    const double each = double(std::max<Bytes>(0, gained)) / double(samples.size());
    for (const Value* sample : samples) {
        LiveStack& stack =
            reading.stacks->emplace_back(LiveStack{stackOf(file, *sample), sampledAmount(each, INFINITY, 1)});
        stack.amount.blocks = 0;

        if (!withOwners)
            continue;
        Path path = pathOf(file, *sample);
        const auto own = std::find_if_not(path.types.rbegin(), path.types.rend(), isStandard);
        const OwnerId owner = reading.names.idOf(path.owner);
        const TypeId type = reading.names.idOf(ObjectType{own == path.types.rend() ? path.types.back() : *own});
        reading.census.holdings.push_back(
            {{owner, type, idOfLiveStack(reading.stacks->size() - 1)}, {stack.amount.bytes}});
        reading.census.hasOwners = true;
        if (path.types.size() > kLongestChain)
            path.types.erase(path.types.begin() + kLongestChain / 2, path.types.end() - kLongestChain / 2);
        if (std::vector<Chain>& chains = reading.census.chains; std::ranges::count(chains, owner, &Chain::owner) == 0)
            chains.push_back({owner, path.types});
    }
}

} // namespace tidemark::jvm
