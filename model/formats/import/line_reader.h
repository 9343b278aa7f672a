// Reads a text file line by line, however it was saved: LF, CRLF or CR, with a BOM, as UTF-16, or compressed.
#pragma once

#include "model/formats/import/unpacker.h"
#include "model/system/descriptor.h"

#include <optional>

namespace tidemark {

std::vector<std::string_view> wordsOf(std::string_view line);

/// A tool's output as a terminal shows it: without the codes that colour or clear the screen, and with plain line ends
/// and blanks. A no-break space that sets thousands apart stays, so that the number remains one word.
std::string asShown(std::string_view printed);

class LineReader {
public:
    static constexpr std::size_t kLongestLine = 4 << 20;

    /// Throws a message that names the cause if the file cannot be read or is empty.
    explicit LineReader(std::string path, std::function<void(double)> progress = {});

    /// Without its line ending, and valid until the next call.
    std::optional<std::string_view> next();
    /// The next of the text, for a format that has no lines. Empty at the end.
    std::string nextPiece();

    /// The start of the text, for recognising the format.
    std::string_view beginning() const { return m_buffer; }

    const std::string& path() const { return m_path; }
    std::size_t lineNumber() const { return m_lineNumber; }
    /// Whether the last line ran into the end of the file, and so may have been cut short.
    bool unterminated() const { return m_unterminated; }
    const Unpacker& source() const { return *m_source; }

private:
    enum class Encoding { Utf8, Utf16Little, Utf16Big };

    bool fill();

    std::string m_path;
    std::function<void(double)> m_progress;
    std::optional<Unpacker> m_source;
    std::string m_undecoded;
    Encoding m_encoding = Encoding::Utf8;
    std::size_t m_size = 0;
    std::size_t m_pieces = 0;
    std::string m_buffer;
    std::size_t m_position = 0;
    std::size_t m_lineNumber = 0;
    bool m_unterminated = false;
    bool m_afterReturn = false;
};

} // namespace tidemark
