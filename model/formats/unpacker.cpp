// The four libraries are used directly: libarchive would bring an XML parser and ICU onto every server.
#include "model/formats/unpacker.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdexcept>
#include <zlib.h>
#include <zstd.h>

namespace tidemark {
namespace {

using State = Unpacker::State;

constexpr std::size_t kPiece = 1 << 16;

/// zlib, bzip2 and xz share the names of these fields.
template <typename Stream, typename Begin, typename Decode, typename End>
Unpacker::Step stepOf(Begin begin, Decode decode, End end, int going, int whole) {
    const std::shared_ptr<Stream> stream(new Stream{}, [end](Stream* done) {
        end(done);
        delete done;
    });
    begin(stream.get());
    return [=](std::string_view& input, std::span<char>& room) {
        stream->next_in = reinterpret_cast<decltype(stream->next_in)>(const_cast<char*>(input.data()));
        stream->avail_in = input.size();
        stream->next_out = reinterpret_cast<decltype(stream->next_out)>(room.data());
        stream->avail_out = room.size();
        const int status = decode(stream.get());
        input.remove_prefix(input.size() - stream->avail_in);
        room = room.last(stream->avail_out);
        return status == whole ? State::Whole : status == going ? State::Going : State::Broken;
    };
}

Unpacker::Step stepFor(std::string_view start) {
    constexpr std::uint64_t kMostXzMemory = std::uint64_t(1) << 30;
    if (start.starts_with("\x1F\x8B"))
        return stepOf<z_stream>([](z_stream* s) { inflateInit2(s, 15 + 16); },
                                [](z_stream* s) { return inflate(s, Z_NO_FLUSH); }, inflateEnd, Z_OK, Z_STREAM_END);
    if (start.starts_with("BZh"))
        return stepOf<bz_stream>([](bz_stream* s) { BZ2_bzDecompressInit(s, 0, 0); }, BZ2_bzDecompress,
                                 BZ2_bzDecompressEnd, BZ_OK, BZ_STREAM_END);
    if (start.starts_with("\xFD"
                          "7zXZ"))
        return stepOf<lzma_stream>([](lzma_stream* s) { return lzma_stream_decoder(s, kMostXzMemory, 0); },
                                   [](lzma_stream* s) { return lzma_code(s, LZMA_RUN); }, lzma_end, LZMA_OK,
                                   LZMA_STREAM_END);
    if (!start.starts_with("\x28\xB5\x2F\xFD") && !start.starts_with("\x50\x2A\x4D\x18"))
        return {};
    return [stream = std::shared_ptr<ZSTD_DStream>(ZSTD_createDStream(), ZSTD_freeDStream)](std::string_view& input,
                                                                                            std::span<char>& room) {
        ZSTD_inBuffer in{input.data(), input.size(), 0};
        ZSTD_outBuffer out{room.data(), room.size(), 0};
        const std::size_t status = ZSTD_decompressStream(stream.get(), &out, &in);
        input.remove_prefix(in.pos);
        room = room.subspan(out.pos);
        return ZSTD_isError(status) ? State::Broken : status == 0 ? State::Whole : State::Going;
    };
}

} // namespace

Unpacker::Unpacker(Descriptor file) : m_file(std::move(file)), m_step(stepFor(m_file.read(8))) {}

std::string Unpacker::read() {
    std::string piece = m_step ? std::string(kPiece, '\0') : m_file.read(kPiece, m_offset);
    if (!m_step) {
        m_offset += piece.size();
        return piece;
    }
    std::span<char> room(piece);
    while (!room.empty() && !m_damaged) {
        if (m_input.empty()) {
            m_input = m_block = m_file.read(kPiece, m_offset);
            m_offset += m_block.size();
        }
        if (m_state == State::Whole) { // Another stream may follow, as when files are joined. Or padding.
            Step next = stepFor(m_file.read(8, consumed()));
            if (!next)
                break;
            m_step = std::move(next);
        }
        const std::size_t left = room.size() + m_input.size();
        m_state = m_step(m_input, room);
        m_damaged = m_state == State::Broken || (m_state == State::Going && room.size() + m_input.size() == left);
    }
    piece.resize(piece.size() - room.size());
    m_unpacked += piece.size();
    if (m_unpacked > kMostUnpacked || (m_unpacked > kAlwaysAllowed && m_unpacked / kMostRatio > consumed()))
        throw std::length_error("it unpacks to more than 256 GiB, or to more than 5,000 times its size");
    return piece;
}

} // namespace tidemark
