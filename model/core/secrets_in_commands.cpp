#include "model/core/secret_finders.h"
#include "model/core/secret_words.h"
#include "model/core/text.h"

#include <algorithm>
#include <set>

namespace tidemark {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kQuotes = "\"'";
/// A script in a script in a script is deep enough.
constexpr int kDeepestNesting = 4;

/// Options of one letter say nothing themselves.
struct ShortOption {
    enum Value { Attached = 1, Apart = 2, Either = 3 };

    std::string_view program; ///< How its name begins.
    std::string_view option;
    Value value = Either;
};
constexpr ShortOption kShortOptions[] = {
    {"mysql", "-p", ShortOption::Attached},
    {"mariadb", "-p", ShortOption::Attached},
    {"7z", "-p", ShortOption::Attached},
    {"mongo", "-p"},
    {"sshpass", "-p"},
    {"redis-", "-a"},
    {"valkey-", "-a"},
    {"ldap", "-w"},
    {"mosquitto_", "-P"},
    {"zip", "-P"},
    {"unzip", "-P"},
    {"ssh-keygen", "-N"},
    {"snmp", "-A"},
    {"snmp", "-X"},
    {"xfreerdp", "/p:"},
    {"openssl", "-k", ShortOption::Apart},
    {"openssl", "-K", ShortOption::Apart},
};

bool isOneOf(char c, std::string_view characters) {
    return characters.find(c) != kNowhere;
}

std::string_view unquoted(std::string_view word) {
    const bool quoted = word.size() > 1 && isOneOf(word.front(), kQuotes) && word.back() == word.front();
    return quoted ? word.substr(1, word.size() - 2) : word;
}

/// Split at the blanks outside quotation marks, which stay.
std::vector<std::string_view> looseWords(std::string_view text) {
    std::vector<std::string_view> words;
    for (std::size_t start = text.find_first_not_of(kBlanks); start != kNowhere;) {
        std::size_t end = start;
        for (; end < text.size() && !isOneOf(text[end], kBlanks); ++end) {
            if (text[end] == '\\')
                end = std::min(end + 1, text.size() - 1);
            else if (const std::size_t close = isOneOf(text[end], kQuotes) ? text.find(text[end], end + 1) : kNowhere;
                     close != kNowhere)
                end = close;
        }
        words.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(kBlanks, end);
    }
    return words;
}

/// The longest runs of letters, digits and `others`.
std::vector<std::string_view> runsOf(std::string_view text, std::string_view others) {
    const auto belongs = [&](char c) { return isLetterOrDigit(c) || isOneOf(c, others); };
    std::vector<std::string_view> runs;
    for (auto start = text.begin(); (start = std::find_if(start, text.end(), belongs)) != text.end();) {
        const auto end = std::find_if_not(start, text.end(), belongs);
        runs.emplace_back(start, end);
        start = end;
    }
    return runs;
}

bool isDigits(std::string_view text, std::string_view besides) {
    return std::ranges::all_of(text, [&](char c) { return (c >= '0' && c <= '9') || isOneOf(c, besides); });
}

/// Letters with digits or signs among them, and no address or file.
bool mayBeAPassword(std::string_view word) {
    return word.size() > 3 && !word.starts_with('-') && word.find_first_of("/.= ") == kNowhere &&
           !isDigits(word, ":") && !(runsOf(word, "_-") == std::vector{word} && isPlainWords(word));
}

/// A switch, a variable that a shell has yet to expand, or the file that holds the secret.
bool isNoSecret(std::string_view value) {
    const std::string lower = lowerCase(value);
    for (const char* word : {"yes", "no", "true", "false", "on", "off", "none", "0", "1"})
        if (lower == word)
            return true;
    const bool variable = value.size() > 1 && value.front() == '$' &&
                          value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_{}", 1) == kNowhere;
    return variable || value.ends_with(".key") || value.ends_with(".pem");
}

/// To a shell, PWD is a folder. In a connection string it is the password.
bool isWorkingFolder(std::string_view name, std::string_view value) {
    return (name == "PWD" || name == "OLDPWD") && value.starts_with('/');
}

/// `scheme://user:secret@host`, `scheme://token@host`, and `user:secret@host`. A password may hold a slash or an @.
void addCredentials(std::string_view word, Secrets& secrets) {
    for (std::size_t start = 0; start != kNowhere;) {
        const std::size_t scheme = word.find("://", start);
        const std::size_t from = scheme == kNowhere ? start : scheme + 3;
        start = scheme == kNowhere ? kNowhere : word.find("://", from);
        const std::string_view address = word.substr(from, start - from);
        if (address.rfind('@') == kNowhere)
            continue;
        const std::string_view who = address.substr(0, address.rfind('@'));
        const std::size_t colon = who.find(':');
        const std::string_view password = who.substr(colon + 1);
        const std::size_t afterPort = password.find_first_not_of("0123456789");
        if (const auto parts = split(who, '/');
            scheme == kNowhere && colon == kNowhere && parts.size() == 2 && mayBeAPassword(parts[1]))
            secrets.push_back(parts[1]); // As Oracle's tools take it.
        if (who.substr(0, colon).find('/') != kNowhere ||
            (afterPort != kNowhere && afterPort > 0 && password[afterPort] == '/'))
            continue; // The @ is in a path.
        if (colon != kNowhere || (scheme != kNowhere && !isPlainWords(who)))
            secrets.push_back(password);
    }
}

/// `name=secret`, `name: secret` and `"name": "secret"`, anywhere in the text.
void addSettings(std::string_view text, Secrets& secrets) {
    for (const std::string_view name : runsOf(text, "_-.")) {
        std::string_view rest(name.end(), text.end());
        const auto skip = [&](std::string_view characters) {
            rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(characters)));
        };
        skip("\\\"'] ");
        // Without a blank or a quotation mark after it, a colon leads to a port or to a module's member.
        const bool labelled = rest.size() > 1 && rest[0] == ':' && isOneOf(rest[1], " \\\"'");
        if ((!labelled && !rest.starts_with('=')) || !takesASecret(name))
            continue;
        skip("=:>");
        skip(labelled || rest.data()[-2] == ' ' ? " \\" : "\\");
        const bool quoted = !rest.empty() && isOneOf(rest.front(), kQuotes);
        const std::size_t end =
            quoted ? rest.find(rest.front(), 1) : rest.find_first_of(labelled ? "\"'\n" : " \t\n&;\"'");
        if (const std::string_view value = rest.substr(0, end).substr(quoted);
            !isNoSecret(value) && !isWorkingFolder(name, value))
            secrets.push_back(value);
    }
}

/// Base64 can begin with a slash too, but seldom with a folder's name in lower case.
bool isPath(std::string_view text) {
    const std::string_view top = text.substr(0, text.find('/', 1));
    return text.starts_with("./") || text.starts_with("../") || text.starts_with("~/") ||
           (text.starts_with('/') && top.size() > 2 && top == lowerCase(top));
}

/// A run holds the paths of files anyway, so those stay.
void addTokens(std::string_view word, Secrets& secrets) {
    if (const std::string_view value = word.substr(word.find('=') + 1); isPath(value))
        word.remove_suffix(value.size());
    for (const std::string_view run : runsOf(word, word.find("://") == kNowhere ? "_-+/" : "_-+")) {
        const std::string_view after(run.end(), word.end());
        const bool padded = after == "=" || after == "=="; // As base64 is.
        if (looksLikeAToken(run))
            secrets.emplace_back(run.begin(), padded ? word.end() : run.end());
    }
}

/// Where the password begins in the value of an option such as `-u ann:secret`, or kNowhere.
std::size_t passwordAfterUser(std::string_view option, std::string_view value) {
    const bool bundled = option.size() > 1 && option[1] != '-' && isOneOf(option.back(), "uUaA");
    if (!option.starts_with('-') || !(bundled || option.ends_with("-user")) || value.find("://") != kNowhere ||
        isPath(value))
        return kNowhere;
    const std::size_t mark = value.find_first_of(isOneOf(option.back(), "aA") ? ":" : ":,%");
    return mark == kNowhere || isDigits(value, ":,.") ? kNowhere : mark + 1; // Numbers alone are ids or an address.
}

class ArgumentScanner {
public:
    ArgumentScanner(Secrets& secrets, int depth) : m_secrets(secrets), m_depth(depth) {}

    void scan(std::span<const std::string_view> arguments) {
        for (const std::string_view argument : arguments) {
            // The program's own words have been through a shell already.
            const std::string_view word = m_depth > 0 ? unquoted(argument) : argument;
            if (const std::size_t start = startOfSecret(word); start == kNowhere) {
                scanWithin(word);
                remember(word);
            } else if (const auto value = m_depth > 0 ? unquoted(word.substr(start)) : word.substr(start);
                       !isNoSecret(value)) {
                m_secrets.push_back(value);
            }
            m_before = word;
        }
    }

private:
    void remember(std::string_view word) {
        m_logsIn |= word == "-u" || word == "-U" || (word == "login" && !m_before.empty());
        m_logsIn &= word != "mkdir";
        if (word.starts_with('-') || word.find_first_of("= ") != kNowhere)
            return;
        m_aboutASecret |=
            namesASecret(baseName(word)) && baseName(word).find_first_of(":.", 1) == kNowhere; // No script.
        for (const ShortOption& known : kShortOptions)
            if (baseName(word).starts_with(known.program))
                m_shortOptions.insert(&known);
    }

    /// Where the word becomes a secret that lasts to its end, or kNowhere.
    std::size_t startOfSecret(std::string_view word) const {
        for (const ShortOption* known : m_shortOptions) {
            if (m_before == known->option)
                return known->value & ShortOption::Apart ? 0 : kNowhere;
            if (known->value & ShortOption::Attached && word != known->option && word.starts_with(known->option))
                return known->option.size();
        }
        const bool followsOption = m_before.starts_with('-') && m_before.find_first_of("= ") == kNowhere;
        const bool followsKeyword = m_before == "Bearer" || m_before == "AUTH" || lowerCase(m_before) == "password";
        const bool isPort = !word.empty() && isDigits(word.substr(0, word.find('/')), ".:-");
        const bool followsLogin = m_logsIn && (m_before == "-p" || m_before == "-P") && !isPort && !isPath(word);
        if (!word.starts_with('-') && ((followsOption && takesASecret(m_before)) || followsKeyword || followsLogin))
            return 0;
        if (m_aboutASecret && mayBeAPassword(word))
            return 0;

        const std::string_view name = word.substr(0, word.find('='));
        const bool isSetting = name != word && runsOf(name, "_-.") == std::vector{name};
        const bool isScript = followsOption && !m_before.starts_with("--") && isOneOf(m_before.back(), "ce") &&
                              word.find_first_of(kBlanks) != kNowhere;
        if (isScript)
            return kNowhere;
        if (isSetting && takesASecret(name) && !isWorkingFolder(name, word.substr(name.size() + 1)))
            return name.size() + 1;
        // `--user=ann:secret`, `-uann:secret` and `-u ann:secret`.
        const std::size_t value = isSetting ? name.size() + 1 : word.starts_with("-u") ? 2 : 0;
        const std::size_t password =
            passwordAfterUser(value == 0 ? m_before : word.substr(0, value - isSetting), word.substr(value));
        return password == kNowhere ? kNowhere : value + password;
    }

    void scanWithin(std::string_view word) {
        addSettings(word, m_secrets);
        if (word.find_first_of(kBlanks) == kNowhere) {
            addCredentials(word, m_secrets);
            if (m_depth > 0 || !m_before.empty()) // The program's name is no token.
                addTokens(word, m_secrets);
            return;
        }
        std::vector<std::string_view> inner = looseWords(word);
        if (inner.size() == 1 || m_depth >= kDeepestNesting) {
            inner.clear();
            for (std::string_view rest = word; !trimmed(rest).empty();)
                inner.push_back(takeWord(rest));
        }
        ArgumentScanner(m_secrets, m_depth + 1).scan(inner);
    }

    Secrets& m_secrets;
    int m_depth;
    std::string_view m_before;
    bool m_logsIn = false;                       ///< A user has been named, so -p is likely to give the password.
    bool m_aboutASecret = false;                 ///< As in `htpasswd`, or `gh secret set`.
    std::set<const ShortOption*> m_shortOptions; ///< Of the programs that have been named so far.
};

} // namespace

Secrets secretsInArguments(std::span<const std::string_view> arguments) {
    Secrets secrets;
    ArgumentScanner(secrets, 0).scan(arguments);
    return secrets;
}

Secrets secretsInLog(std::string_view line) {
    Secrets secrets = secretsInCommand(line);
    addSettings(line, secrets); // In prose, the name and the value are words of their own.
    return secrets;
}

Secrets secretsInCommand(std::string_view command) {
    Secrets secrets;
    ArgumentScanner(secrets, 1).scan(looseWords(command));
    return secrets;
}

} // namespace tidemark
