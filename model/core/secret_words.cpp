#include "model/core/secret_words.h"

#include "model/core/text.h"

#include <algorithm>
#include <array>

namespace tidemark {
namespace {

constexpr std::size_t kLongestWord = 14;
constexpr std::size_t kMostConsonantsInARow = 5;
constexpr std::size_t kShortestToken = 16;
/// Random letters and digits change their kind at about every other place, and names at every fifth.
constexpr double kChangesInAToken = 0.3;

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}
bool isUpper(char c) {
    return c >= 'A' && c <= 'Z';
}
bool isLower(char c) {
    return c >= 'a' && c <= 'z';
}

/// "getHTTP2Key" is get, HTTP, 2 and Key.
std::vector<std::string_view> partsOf(std::string_view text) {
    std::vector<std::string_view> parts;
    for (std::size_t i = 0, start = 0; i < text.size(); ++i) {
        if (!isLetterOrDigit(text[i])) {
            start = i + 1;
            continue;
        }
        const char next = i + 1 < text.size() ? text[i + 1] : ' ';
        const bool wordFollows = isUpper(next) && (isLower(text[i]) || (i + 2 < text.size() && isLower(text[i + 2])));
        if (!isLetterOrDigit(next) || isDigit(next) != isDigit(text[i]) || wordFollows) {
            parts.push_back(text.substr(start, i + 1 - start));
            start = i + 1;
        }
    }
    return parts;
}

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

bool isSecretWord(std::string_view word) {
    const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
    if (has("passw") || has("passphrase") || has("credential") || (has("secret") && !has("secretar")))
        return true;
    if (word.ends_with('s') && !word.ends_with("ss"))
        word.remove_suffix(1);
    return word.ends_with("token") || word.ends_with("pwd") ||
           (word.ends_with("pass") && !isAmong(word, {"pass", "bypass", "compass"})) ||
           isAmong(word, {"apikey",     "accesskey",     "authkey",  "privatekey", "privkey", "sessionid", "auth",
                          "masterauth", "authorization", "bearer",   "cookie",     "cred",    "dsn",       "identified",
                          "jwt",        "otp",           "passcode", "passin",     "passout", "pw"});
}

/// These have other meanings in code, where they count only in capitals or with another word.
bool isWeakSecretWord(std::string_view word) {
    return isAmong(word, {"key", "pass", "pin", "salt", "sig", "signature"});
}

bool isKindOfPlainKey(std::string_view word) {
    return isAmong(word, {"by", "cache", "dict", "foreign", "group", "has", "lookup", "make", "map", "object",
                          "partition", "primary", "public", "routing", "row", "shard", "sort"});
}

bool isPronounceable(std::string_view word) {
    std::size_t consonants = 0;
    for (const char c : lowerCase(word)) {
        consonants = std::string_view("aeiouy").find(c) == std::string_view::npos ? consonants + 1 : 0;
        if (consonants > kMostConsonantsInARow)
            return false;
    }
    return true;
}

/// Words with at most one short number among them, as in Http2ServerHandler.
bool readsAsAName(std::string_view unbroken) {
    constexpr std::size_t kLongestNumber = 4;
    constexpr std::size_t kLongestInCapitals = 8;
    int numbers = 0;
    for (const std::string_view part : partsOf(unbroken)) {
        const bool number = isDigit(part.front());
        const std::size_t longest = number                 ? kLongestNumber
                                    : isUpper(part.back()) ? kLongestInCapitals
                                                           : 2 * kLongestWord;
        numbers += number;
        if (numbers > 1 || part.size() > longest || (!number && !isPronounceable(part)))
            return false;
    }
    return true;
}

bool isUuid(std::string_view text) {
    const auto groups = split(text, '-');
    return groups.size() >= 5 && groups.back().size() == 12 && groups[groups.size() - 2].size() == 4 &&
           groups.back().find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

} // namespace

bool isLetterOrDigit(char c) {
    return isDigit(c) || isUpper(c) || isLower(c);
}

bool namesASecret(std::string_view name) {
    std::string_view before;
    for (const std::string_view part : partsOf(name)) {
        const std::string word = lowerCase(part);
        const std::string_view between = before.empty() ? " " : std::string_view(before.end(), part.begin());
        const bool compound = between.empty() || between == "_" || between == "-";
        const bool weak =
            (isWeakSecretWord(word) || word == "keys") && !(compound && isKindOfPlainKey(lowerCase(before)));
        if (isSecretWord(word) || (weak && (compound || isUpper(part.back()))) || isAmong(word, {"pin", "salt"}))
            return true;
        before = part;
    }
    return false;
}

bool takesASecret(std::string_view name) {
    const auto parts = partsOf(name);
    if (parts.empty() ||
        isAmong(lowerCase(parts.front()), {"no", "max", "min", "num", "disable", "enable", "skip", "use"}) ||
        isAmong(lowerCase(parts.back()), {"file", "path", "dir", "stdin", "env", "ttl", "timeout", "size", "length",
                                          "type", "method", "mode", "url", "uri", "name"}))
        return false;
    const bool plainKey = parts.size() > 1 && isKindOfPlainKey(lowerCase(parts[parts.size() - 2]));
    return namesASecret(name) || (isWeakSecretWord(lowerCase(parts.back())) && !plainKey);
}

bool callsToLogIn(std::string_view code) {
    const std::string lower = lowerCase(code);
    return std::ranges::any_of(std::array{"login(", "logon(", "signin(", "log_in(", "sign_in(", "authenticate("},
                               [&](const char* call) { return lower.find(call) != std::string::npos; });
}

bool isPlainWords(std::string_view text) {
    const auto parts = partsOf(text);
    std::size_t scraps = 0; // Of one or two letters, with no separator before them, as in "xKqPw".
    for (const std::string_view part : parts) {
        if (isDigit(part.front()) || part.size() > kLongestWord || !isPronounceable(part))
            return false;
        scraps += part.size() <= 2 && part.data() != text.data() && isLetterOrDigit(part.data()[-1]);
    }
    return scraps <= 1;
}

bool looksLikeAToken(std::string_view text) {
    const auto characters = std::size_t(std::ranges::count_if(text, isLetterOrDigit));
    if (characters < kShortestToken)
        return false;
    std::size_t changes = 0;
    for (auto start = text.begin(); (start = std::find_if(start, text.end(), isLetterOrDigit)) != text.end();) {
        const std::string_view unbroken(start, std::find_if_not(start, text.end(), isLetterOrDigit));
        if (unbroken.size() >= kShortestToken && !readsAsAName(unbroken))
            return true;
        changes += partsOf(unbroken).size() - 1;
        start = unbroken.end();
    }
    return isUuid(text) || double(changes) >= kChangesInAToken * double(characters);
}

} // namespace tidemark
