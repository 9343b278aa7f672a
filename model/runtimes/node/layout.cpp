#include "model/runtimes/node/layout.h"

#include "model/runtimes/runtime.h"

#include <cstring>

namespace tidemark::node {
namespace {

constexpr std::int32_t kMostInstanceTypes = 4096;

[[noreturn]] void refuse(std::string_view constant) {
    throw Unsupported("its V8 is not laid out as those of Node.js 18 to 26 are (" + std::string(constant) + ")");
}

/// The end of a name says what type its field has, and changes with the version.
std::optional<std::int32_t> constantLike(const Constants& constants, std::string_view beginning) {
    const auto found = constants.lower_bound(beginning);
    return found != constants.end() && found->first.starts_with(beginning) ? std::optional(found->second)
                                                                           : std::nullopt;
}

std::size_t required(const Constants& constants, std::string_view beginning) {
    const auto value = constantLike(constants, beginning);
    if (!value || *value < 0 || *value >= kMostInstanceTypes)
        refuse(beginning);
    return *value;
}

void checkWhatHasNotMoved(const Constants& constants) {
    if (constantLike(constants, "TaggedSize") == 4)
        throw Unsupported("its V8 compresses pointers, as Electron's does, and such a heap is not read");
    const std::pair<std::string_view, std::int32_t> kExpected[] = {
        {"TaggedSize", 8},
        {"SmiShiftSize", 31},
        {"FirstNonstringType", 128},
        {"StringRepresentationMask", 7},
        {"OneByteStringTag", 8},
        {"class_String__length__", 12},
        {"class_SeqOneByteString__chars__", 16},
        {"class_ConsString__first__", 16},
        {"class_Symbol__name__", 16},
        {"class_FixedArray__data__", 16},
        {"class_JSObject__elements__", 16},
        {"class_Map__instance_size_in_words__", 8},
        {"class_Map__instance_type__", 12},
        {"class_Map__bit_field3__", 16},
        {"class_Map__prototype__", 24},
        {"class_Map__instance_descriptors__", 40},
        {"class_Script__source__", 8},
        {"class_Script__line_ends__", 56},
        {"class_UncompiledData__start_position__", 16},
        {"bit_field3_is_dictionary_map_shift", 21},
        {"bit_field3_number_of_own_descriptors_shift", 10},
        {"prop_index_shift", 19},
        {"prop_location_mask", 32},
        {"scopeinfo_idx_ncontextlocals", 2},
    };
    for (const auto& [name, value] : kExpected)
        if (constantLike(constants, name) != value)
            refuse(name);
}

/// Those that are not exported lie in ranges, or in the order of their names.
void addRanges(std::vector<Role>& roles, const Constants& constants) {
    const auto fill = [&](std::size_t first, std::size_t end, Role role) {
        for (std::size_t type = first; type < std::min(end, roles.size()); ++type)
            roles[type] = role;
    };
    constexpr Role kByRepresentation[] = {Role::FlatString,   Role::JoinedString, Role::ExternalString,
                                          Role::SlicedString, Role::Other,        Role::ThinString,
                                          Role::Other,        Role::Other};
    for (std::size_t type = 0; type < required(constants, "FirstNonstringType"); ++type)
        roles[type] = kByRepresentation[type % std::size(kByRepresentation)];
    fill(required(constants, "type_FixedArray__"), required(constants, "type_ByteArray__"), Role::Slots);
    const std::size_t weakSlots = required(constants, "type_WeakFixedArray__");
    fill(weakSlots, weakSlots + 2, Role::Slots);
    const std::size_t feedback = required(constants, "type_FeedbackVector__");
    fill(feedback + 1, feedback + 3, Role::Free);
    const std::size_t uncompiled = required(constants, "type_UncompiledDataWithPreparseData__");
    fill(uncompiled, uncompiled + 4, Role::Uncompiled);

    const std::size_t context = required(constants, "FirstContextType");
    if (required(constants, "LastContextType") != context + 9)
        refuse("LastContextType");
    fill(context, context + 10, Role::Context);
    fill(context + 5, context + 6, Role::FunctionContext);
    fill(context + 6, context + 7, Role::ModuleContext);
    fill(context + 7, context + 8, Role::NativeContext);

    fill(required(constants, "type_JSProxy__"), roles.size(), Role::Object);
    const std::size_t function = required(constants, "type_JSFunction__");
    constexpr std::size_t kFurtherKindsOfFunction = 15;
    fill(function, constantLike(constants, "LastJSFunctionType").value_or(function + kFurtherKindsOfFunction) + 1,
         Role::Function);
}

std::vector<Role> rolesIn(const Constants& constants) {
    std::vector<Role> roles(kMostInstanceTypes);
    addRanges(roles, constants);
    const std::pair<std::string_view, Role> kTypes[] = {
        {"FeedbackVector", Role::Compiled},
        {"FeedbackCell", Role::Compiled},
        {"InstructionStream", Role::Compiled},
        {"CodeDataContainer", Role::Compiled},
        {"Code", Role::Code},
        {"Symbol", Role::Symbol},
        {"HeapNumber", Role::Number},
        {"ProtectedFixedArray", Role::Slots},
        {"TrustedFixedArray", Role::Slots},
        {"EmbedderDataArray", Role::Slots},
        {"ByteArray", Role::ByteArray},
        {"TrustedByteArray", Role::ByteArray},
        {"FixedDoubleArray", Role::Doubles},
        {"PropertyArray", Role::Properties},
        {"DescriptorArray", Role::Descriptors},
        {"WeakArrayList", Role::WeakList},
        {"Map", Role::Map},
        {"BytecodeArray", Role::Bytecode},
        {"ScopeInfo", Role::ScopeInfo},
        {"SharedFunctionInfo", Role::Definition},
        {"Script", Role::Script},
        {"SourceTextModule", Role::Module},
        {"Cell", Role::Cell},
        {"ContextCell", Role::Cell},
        {"PropertyCell", Role::PropertyCell},
        {"PromiseReaction", Role::Reaction},
        {"WeakCell", Role::WeakCell},
        {"JSProxy", Role::Proxy},
        {"JSArray", Role::Array},
        {"JSMap", Role::Collection},
        {"JSSet", Role::Collection},
        {"JSWeakMap", Role::WeakCollection},
        {"JSWeakSet", Role::WeakCollection},
        {"JSWeakRef", Role::WeakRef},
        {"JSPromise", Role::Promise},
        {"JSArrayBuffer", Role::ArrayBuffer},
        {"JSGlobalObject", Role::Global},
        {"JSAsyncFunctionObject", Role::Call},
        {"JSAsyncGeneratorObject", Role::Call},
    };
    for (const auto& [name, role] : kTypes) {
        const std::string constant = "type_" + std::string(name) + "__";
        if (constantLike(constants, constant))
            roles[required(constants, constant)] = role;
    }
    return roles;
}

} // namespace

Constants constantsIn(const ElfFile& file) {
    constexpr std::string_view kPrefix = "v8dbg_";
    Constants constants;
    for (const ElfFile::Symbol& symbol : file.symbols(false)) {
        if (!symbol.name.starts_with(kPrefix))
            continue;
        // Those that are 0 take no room in the file.
        std::int32_t value = 0;
        if (const std::string bytes = file.bytesAt(symbol.address, sizeof value); bytes.size() == sizeof value)
            std::memcpy(&value, bytes.data(), sizeof value);
        constants.emplace(symbol.name.substr(kPrefix.size()), value);
    }
    return constants;
}

Layout::Layout(const Constants& constants) {
    if (constants.empty())
        throw Unsupported("this build does not export the layout of V8's objects, as Electron's does not");
    checkWhatHasNotMoved(constants);
    roles = rolesIn(constants);
    const auto place = [&](std::string_view field) { return required(constants, "class_" + std::string(field)) / 8; };
    functionDefinition = place("JSFunction__shared__");
    functionContext = place("JSFunction__context__");
    definitionName = place("SharedFunctionInfo__name_or_scope_info__");
    definitionScript = place("SharedFunctionInfo__script");
    bufferLength = place("JSArrayBuffer__byte_length__");
    bufferContents = place("JSArrayBuffer__backing_store__");
    firstDescriptor = place("DescriptorArray__header_size__");
    firstDictionaryEntry = 2 + required(constants, "namedictionary_prefix_start_index") +
                           required(constants, "namedictionaryshape_prefix_size");
    firstScopeName = 1 + required(constants, "scopeinfo_idx_first_vars");
    // Nothing says where that is. It moved in Node.js 26, which is the first to have this type.
    heldByAWeakCell = constantLike(constants, "type_JSDeferredModuleNamespace__") ? 2 : 4;
    dictionaryElements = required(constants, "elements_dictionary_elements");
}

} // namespace tidemark::node
