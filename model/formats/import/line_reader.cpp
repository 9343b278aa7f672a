#include "model/formats/import/line_reader.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <memory>
#include <sys/stat.h>

namespace tidemark {
namespace {

/// Converts as much as is whole, and shortens `bytes` to that.
std::string fromUtf16(std::string& bytes, const char* encoding) {
    const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", encoding), iconv_close);
    std::string text(bytes.size() * 2, '\0');
    char* input = bytes.data();
    char* output = text.data();
    std::size_t inputLeft = bytes.size();
    std::size_t outputLeft = text.size();
    iconv(converter.get(), &input, &inputLeft, &output, &outputLeft);
    text.resize(text.size() - outputLeft);
    if (text.empty()) { // Half a character, or a broken one.
        bytes.resize(std::min<std::size_t>(bytes.size(), 2));
        return bytes.empty() ? "" : "?";
    }
    bytes.resize(bytes.size() - inputLeft);
    return text;
}

/// How many bytes a no-break space at the front takes, or 0.
std::size_t noBreakSpaceIn(std::string_view text) {
    return text.starts_with("\u00A0") ? 2 : text.starts_with("\u202F") ? 3 : 0;
}

std::size_t digitsIn(std::string_view text) {
    return std::min(text.find_first_not_of("0123456789"), text.size());
}

} // namespace

std::string asShown(std::string_view printed) {
    const std::string plain = withoutTerminalCodes(printed);
    std::string_view text = plain;
    std::string shown;
    while (!text.empty()) {
        const std::size_t space = noBreakSpaceIn(text);
        const bool inNumber = space > 0 && !shown.empty() && std::isdigit(static_cast<unsigned char>(shown.back())) &&
                              digitsIn(text.substr(space)) == 3;
        std::size_t taken = 1;
        if (space > 0 && !inNumber) {
            shown += ' ';
            taken = space;
        } else if (text.starts_with('\r')) {
            shown += '\n';
            taken = text.starts_with("\r\n") ? 2 : 1;
        } else {
            shown += text.front();
        }
        text.remove_prefix(taken);
    }
    return shown;
}

std::vector<std::string_view> wordsOf(std::string_view line) {
    std::vector<std::string_view> words;
    for (std::string_view word; !(word = takeWord(line)).empty();)
        words.push_back(word);
    return words;
}

LineReader::LineReader(std::string path, std::function<void(double)> progress)
    : m_path(std::move(path)), m_progress(std::move(progress)) {
    Descriptor opened(::open(m_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat file{};
    if (!opened || fstat(opened.number(), &file) != 0)
        throw Error(fmt::format("cannot read {}: {}", quote(m_path), errnoText(errno)),
                    "Check the file's name and permissions.");
    if (!S_ISREG(file.st_mode))
        throw Error(quote(m_path) + (S_ISDIR(file.st_mode) ? " is a folder" : " is not an ordinary file"),
                    "Give the name of a file.");
    if (file.st_size == 0)
        throw Error(quote(m_path) + " is empty", "Its recorder may have been killed before it wrote anything.");
    m_size = file.st_size;
    m_undecoded = m_source.emplace(std::move(opened)).read();
    const std::string mark = m_undecoded.substr(0, 3);
    m_encoding = mark.starts_with("\xFF\xFE")   ? Encoding::Utf16Little
                 : mark.starts_with("\xFE\xFF") ? Encoding::Utf16Big
                                                : Encoding::Utf8;
    m_undecoded.erase(0, m_encoding != Encoding::Utf8 ? 2 : mark == "\xEF\xBB\xBF" ? 3 : 0);
    fill();
}

bool LineReader::fill() {
    m_buffer.erase(0, std::exchange(m_position, 0));
    if (m_progress && ++m_pieces % 16 == 0)
        m_progress(double(m_source->consumed()) / double(m_size));
    if (m_undecoded.size() < 4)
        m_undecoded += m_source->read();
    std::string bytes = m_undecoded;
    m_buffer += m_encoding == Encoding::Utf8
                    ? bytes
                    : fromUtf16(bytes, m_encoding == Encoding::Utf16Big ? "UTF-16BE" : "UTF-16LE");
    m_undecoded.erase(0, bytes.size());
    return !bytes.empty();
}

std::string LineReader::nextPiece() {
    if (m_buffer.empty())
        fill();
    return std::exchange(m_buffer, {});
}

std::optional<std::string_view> LineReader::next() {
    for (;;) {
        if (m_position < m_buffer.size() && std::exchange(m_afterReturn, false) && m_buffer[m_position] == '\n')
            ++m_position;
        const std::string_view rest = std::string_view(m_buffer).substr(m_position);
        const auto* end = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
        if (end != rest.end()) {
            m_afterReturn = *end == '\r';
            m_position += end - rest.begin() + 1;
            ++m_lineNumber;
            return std::string_view(rest.begin(), end);
        }
        if (rest.size() > kLongestLine)
            throw Error(fmt::format("{}, line {}: the line is longer than 4 MiB", quote(m_path), m_lineNumber + 1),
                        "The file is damaged, or not text.");
        if (!fill())
            break;
    }
    if (m_buffer.empty())
        return {};
    m_position = m_buffer.size();
    m_unterminated = true;
    ++m_lineNumber;
    return m_buffer;
}

} // namespace tidemark
