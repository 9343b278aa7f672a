// pprof's profile.proto, compressed with gzip. Numbers are its field numbers.
#include "model/analysis/holders/sites.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/export/export.h"

#include <protozero/pbf_writer.hpp>
#include <set>
#include <zlib.h>

namespace tidemark {
namespace {

std::string gzipped(std::string bytes) {
    constexpr int kGzipWindow = 15 + 16;
    z_stream stream{};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_in = bytes.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    const int status = deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    if (status != Z_STREAM_END)
        throw Error("the profile is too large to compress", "Export folded stacks instead.");
    return packed;
}

} // namespace

std::string pprofOf(const HeapProfile& profile) {
    using protozero::pbf_writer;
    std::string bytes;
    pbf_writer message(bytes);
    std::vector<std::string> strings{""};
    std::map<std::string, std::int64_t> indexes{{"", 0}};
    const auto indexOf = [&](const std::string& text) {
        const auto [entry, isNew] = indexes.try_emplace(text, strings.size());
        if (isNew)
            strings.push_back(validUtf8(text));
        return entry->second;
    };
    for (const auto& [name, unit] : {std::pair("inuse_objects", "count"), {"inuse_space", "bytes"}}) {
        pbf_writer type(message, 1);
        type.add_int64(1, indexOf(name));
        type.add_int64(2, indexOf(unit));
    }

    // One frame is one location and one function.
    const StackTable& stacks = *profile.stacks;
    SiteFinder sites(stacks);
    std::set<std::uint64_t> used;
    for (const HeapProfile::Entry& entry : profile.entries) {
        std::vector<std::uint64_t> locations;
        for (StackId node = sites.leafOf(entry.stack); node != StackId::None; node = stacks.node(node).caller)
            locations.push_back(std::uint64_t(stacks.node(node).frame));
        used.insert(locations.begin(), locations.end());
        const std::array values{entry.amount.blocks / Amount::kOneBlock, entry.amount.bytes};
        pbf_writer sample(message, 2);
        sample.add_packed_uint64(1, locations.begin(), locations.end());
        sample.add_packed_int64(2, values.begin(), values.end());
    }
    for (const std::uint64_t id : used) {
        const SourceFrame& frame = stacks.frame(FrameId(id));
        {
            pbf_writer location(message, 4);
            location.add_uint64(1, id);
            pbf_writer line(location, 4);
            line.add_uint64(1, id);
            line.add_int64(2, frame.line);
        }
        pbf_writer function(message, 5);
        function.add_uint64(1, id);
        function.add_int64(2, indexOf(functionName(frame)));
        function.add_int64(4, indexOf(frame.file.empty() ? frame.module : frame.file));
    }
    for (const std::string& text : strings)
        message.add_string(6, text);
    return gzipped(std::move(bytes));
}

} // namespace tidemark
