// Here it is decided what may stay, since a secret can look like anything.
#include "model/core/secret_finders.h"
#include "model/core/secret_words.h"
#include "model/core/text.h"

#include <algorithm>
#include <map>
#include <utility>

namespace tidemark {
namespace {

constexpr std::size_t kLongestPlainText = 24;
/// Too short to be a secret, whatever it is made of: "%d", "x86".
constexpr std::size_t kLongestScrap = 3;
/// A longer number is no size, but may be a card's or an account's.
constexpr std::size_t kLongestNumber = 11;
constexpr std::size_t kLongestNumberInProse = 5;

bool isMadeOf(std::string_view text, std::string_view besidesLettersAndDigits) {
    return std::ranges::all_of(
        text, [&](char c) { return isLetterOrDigit(c) || besidesLettersAndDigits.find(c) != kNowhere; });
}

bool mayStay(std::string_view text, std::string_view punctuation) {
    return text.size() <= kLongestScrap || text == "utf-8" ||
           (text.size() <= kLongestPlainText && isMadeOf(text, punctuation) && isPlainWords(text));
}

/// The identifier or the number at the front.
std::string_view wordAt(std::string_view text) {
    const bool number = text.front() >= '0' && text.front() <= '9';
    return {text.begin(), std::ranges::find_if_not(
                              text, [&](char c) { return isLetterOrDigit(c) || c == '_' || (number && c == '\''); })};
}

/// Where the literal that opens at the front ends. kNowhere if it does not on this line.
std::size_t closingQuote(std::string_view line) {
    for (std::size_t i = 1; i < line.size(); ++i) {
        if (line[i] == line.front())
            return i;
        i += line[i] == '\\';
    }
    return kNowhere;
}

/// Knows as much as the languages have in common. Where it takes code for text, it masks too much.
class SourceScanner {
public:
    explicit SourceScanner(std::string_view source) : m_source(source) {}

    Secrets scan() {
        for (std::string_view line : split(m_source, '\n')) {
            const std::string_view whole = trimmed(line);
            m_sensitive = m_continued || namesASecret(line) || callsToLogIn(line);
            while (!line.empty())
                line.remove_prefix(m_closer.empty() ? takeCode(line) : takeLongText(line));
            // Its literals may be a command, or the arguments of one.
            std::ranges::copy(secretsInArguments(m_literals), std::back_inserter(m_secrets));
            m_literals.clear();
            // The value may be on the next line.
            const bool open = !whole.empty() && (std::string_view("=([{\\+|?").find(whole.back()) != kNowhere ||
                                                 (whole.back() == ':' && whole.find(' ') == kNowhere));
            const bool listed =
                m_continued && !whole.empty() && std::string_view(",\"'").find(whole.back()) != kNowhere;
            const bool inBlock = whole.ends_with(") {") || whole.ends_with("){");
            m_continued = m_closer.empty() ? m_sensitive && (open || listed) && !inBlock : m_openedSensitive;
        }
        return std::move(m_secrets);
    }

private:
    void addProse(std::string_view text) {
        if (m_sensitive) {
            m_secrets.push_back(std::ranges::any_of(text, isLetterOrDigit) ? trimmed(text) : text.substr(0, 0));
            return;
        }
        constexpr std::string_view kAround = ".,:;!?()[]{}<>\"'`*#/";
        for (std::string_view word = takeWord(text); !word.empty(); word = takeWord(text)) {
            word.remove_prefix(std::min(word.size(), word.find_first_not_of(kAround)));
            word = word.substr(0, word.find_last_not_of(kAround) + 1);
            const bool number =
                word.size() <= kLongestNumberInProse && word.find_first_not_of("0123456789.,%") == kNowhere;
            if (!number && std::ranges::any_of(word, isLetterOrDigit) && !mayStay(word, "_-./'(),"))
                m_secrets.push_back(word);
        }
    }

    std::size_t takeLongText(std::string_view line) {
        const std::size_t end = line.find(m_closer);
        addProse(line.substr(0, end));
        if (end == kNowhere)
            return line.size();
        return end + std::exchange(m_closer, {}).size();
    }

    /// A comment or a string of several lines. One whose end is not in the text may as well be the end of another.
    std::size_t openLongText(std::string_view line) {
        for (const auto& [opener, closer] : {std::pair<std::string_view, std::string_view>{R"(""")", R"(""")"},
                                             {"'''", "'''"},
                                             {"/*", "*/"},
                                             {"R\"(", ")\""},
                                             {"`", "`"}}) {
            if (!line.starts_with(opener) || (opener == "`" && closingQuote(line) != kNowhere))
                continue;
            const auto [last, isNew] = m_lastClosers.try_emplace(closer);
            if (isNew)
                last->second = m_source.rfind(closer);
            if (last->second != kNowhere && last->second >= line.data() - m_source.data() + opener.size()) {
                m_closer = closer;
                m_openedSensitive = m_sensitive && opener != "/*";
            }
            return opener.size();
        }
        return 0;
    }

    std::size_t takeLiteral(std::string_view line) {
        const std::size_t end = closingQuote(line);
        if (end == kNowhere) {
            addProse(line.substr(1));
            return line.size();
        }
        const std::string_view text = line.substr(1, end - 1);
        const bool blank = text.size() <= kLongestScrap && std::ranges::none_of(text, isLetterOrDigit);
        if (blank)
            return end + 1;
        m_literals.push_back(text);
        if (m_sensitive || !mayStay(text, " _-./,:{}%\\"))
            m_secrets.push_back(text);
        return end + 1;
    }

    bool expectsAValue(std::string_view rest) const {
        const std::string_view before = trimmed(std::string_view(m_source.begin(), rest.begin()));
        return !before.empty() && std::string_view("=(,:[!&|").find(before.back()) != kNowhere;
    }

    /// Returns how much of the line it has dealt with.
    std::size_t takeCode(std::string_view line) {
        if (const std::size_t opened = openLongText(line))
            return opened;
        if (line.starts_with("#define ") || line.starts_with("#if"))
            return 1;
        if (line.starts_with('#') || line.starts_with("//")) {
            addProse(line.substr(line.starts_with('#') ? 1 : 2));
            return line.size();
        }
        if (const std::size_t end = line.starts_with('/') && expectsAValue(line) ? closingQuote(line) : kNowhere;
            end != kNowhere) {
            addProse(line.substr(1, end - 1)); // A regular expression, whose quotation marks open nothing.
            return end + 1;
        }
        if (line.starts_with("&'") || line.starts_with("<'")) // A lifetime, in Rust.
            return closingQuote(line.substr(1)) == kNowhere || line.size() < 4 || !isLetterOrDigit(line[3]) ? 2 : 1;
        if (std::string_view("\"'`").find(line.front()) != kNowhere)
            return takeLiteral(line);
        // It may lie in a string that began before the text.
        const std::string_view word = wordAt(line);
        const auto digits = std::size_t(std::ranges::count_if(word, [](char c) { return c >= '0' && c <= '9'; }));
        const bool called = line.substr(word.size()).starts_with('(');
        const bool odd =
            digits > 0 && (word.size() > kLongestScrap || (m_continued && digits == word.size())) && !called;
        if ((m_sensitive && odd) || digits > kLongestNumber || (!called && looksLikeAToken(word)))
            m_secrets.push_back(word);
        return std::max<std::size_t>(1, word.size());
    }

    std::string_view m_source;
    Secrets m_secrets;
    std::vector<std::string_view> m_literals; ///< Of this line.
    bool m_sensitive = false;                 ///< This line names a secret, or goes on from one that does.
    bool m_continued = false;
    std::string_view m_closer; ///< Of the long text that we are in.
    bool m_openedSensitive = false;
    std::map<std::string_view, std::size_t> m_lastClosers; ///< Where the last of each kind is.
};

} // namespace

Secrets secretsInPath(std::string_view path) {
    Secrets secrets;
    for (std::size_t open = path.find("[\""); open != kNowhere;) {
        // A key is written as it is, so its end is the first at which the path can go on.
        std::size_t close = path.find("\"]", open + 2);
        while (close != kNowhere && close + 2 < path.size() &&
               std::string_view("[. \n").find(path[close + 2]) == kNowhere)
            close = path.find("\"]", close + 1);
        const std::string_view key = path.substr(0, close).substr(open + 2);
        if (namesASecret(path.substr(0, close)) || !mayStay(key, " _-"))
            secrets.push_back(key);
        open = path.find("[\"", close);
    }
    return secrets;
}

Secrets secretsInSource(std::string_view source) {
    return SourceScanner(source).scan();
}

} // namespace tidemark
