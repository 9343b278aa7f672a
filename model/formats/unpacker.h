// Reads a file's bytes in pieces, through gzip, zstd, bzip2 or xz if it begins like one of those.
#pragma once

#include "model/system/descriptor.h"

#include <functional>
#include <memory>
#include <span>

namespace tidemark {

class Unpacker {
public:
    /// Real files pack to a hundredth or so. One that unpacks beyond both of these is refused.
    static constexpr std::size_t kMostRatio = 5000;
    static constexpr std::size_t kAlwaysAllowed = std::size_t(256) << 20;
    static constexpr std::size_t kMostUnpacked = std::size_t(256) << 30;

    explicit Unpacker(Descriptor file);

    /// Empty at the end. Throws std::length_error beyond the limits.
    std::string read();
    std::size_t consumed() const { return m_offset - m_input.size(); }
    bool packed() const { return bool(m_step); }
    /// The packed data ended early or made no sense. What came before is sound.
    bool damaged() const { return m_damaged; }

    enum class State { Going, Whole, Broken };
    /// Unpacks from `input` into `room`, and shortens each by what it has used.
    using Step = std::function<State(std::string_view& input, std::span<char>& room)>;

private:
    Descriptor m_file;
    Step m_step;
    std::string m_block;
    std::string_view m_input;
    std::size_t m_offset = 0;
    std::size_t m_unpacked = 0;
    State m_state = State::Going;
    bool m_damaged = false;
};

} // namespace tidemark
