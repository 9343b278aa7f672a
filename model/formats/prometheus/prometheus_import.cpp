#include "model/formats/prometheus/prometheus_import.h"

#include "model/core/text.h"
#include "model/formats/import/importers.h"
#include "model/formats/import/run_builder.h"
#include "model/formats/import/stamps.h"
#include "model/formats/prometheus/http.h"
#include "model/system/clock.h"
#include "model/system/descriptor.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <set>

namespace tidemark {
namespace {

using Labels = std::map<std::string, std::string>;
/// By the time of evaluation. A metric's own name is not among the labels.
using Matrix = std::map<Labels, std::map<Time, double>>;

/// A server refuses more than 11,000 points for one series in one request.
constexpr std::int64_t kPointsPerRequest = 10'000;
constexpr std::int64_t kMostSteps = 2'000'000;
/// A missed scrape or two are a gap.
constexpr double kMissedScrapes = 2.5;

std::string tokenOf(const PrometheusQuery& wanted) {
    const char* variable = std::getenv(kTokenVariable);
    const Descriptor file = wanted.tokenFile.empty() ? Descriptor() : Descriptor::openToRead(wanted.tokenFile);
    if (!wanted.tokenFile.empty() && !file)
        throw Error("cannot read the token file " + quote(wanted.tokenFile) + ": " + errnoText(errno));
    std::string token(trimmed(file ? file.read(1 << 16) : variable ? variable : ""));
    if (printable(token) != token || (file && token.empty()))
        throw Error("the token must be one line of text");
    return token;
}

class Server {
public:
    Server(const PrometheusQuery& wanted, const ImportOptions& options, TimeRange range, Time step)
        : m_options(options), m_range(range), m_step(step),
          m_request{serverAddress(wanted.url), {}, tokenOf(wanted), wanted.headers, wanted.patience},
          m_secrets{m_request.bearerToken} {
        for (const std::string& header : wanted.headers) {
            const std::size_t colon = header.find(':');
            if (colon == 0 || colon == std::string::npos || printable(header) != header)
                throw Error("a header must be one line of the form 'Name: value'");
            const std::string_view value = trimmed(std::string_view(header).substr(colon + 1));
            m_secrets.emplace_back(value);
            m_secrets.emplace_back(split(value, ' ').back());
        }
    }

    /// `part` is which of the import's three queries this is.
    Matrix ask(const std::string& query, int part) {
        Matrix matrix;
        for (Time from = m_range.from; from <= m_range.to; from += m_step * kPointsPerRequest) {
            const auto seconds = [](Time time) { return fmt::format("{:.3f}", toSeconds(time)); };
            m_request.parameters = {{"query", query},
                                    {"start", seconds(from)},
                                    {"end", seconds(std::min(m_range.to, from + m_step * (kPointsPerRequest - 1)))},
                                    {"step", seconds(m_step)}};
            m_request.waiting = [&] {
                m_options.progress((part + toSeconds(from - m_range.from) / toSeconds(m_range.length())) / 3);
            };
            take(httpGet(m_request), matrix, part == 0);
        }
        return matrix;
    }

    std::set<std::string> warnings;
    std::set<std::string> metricNames;

    struct Refusal : Error {
        using Error::Error;
    };

private:
    /// A server may quote the request back.
    std::string said(std::string text) const {
        for (const std::string& secret : m_secrets)
            for (std::size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != std::string::npos; at += 3)
                text.replace(at, secret.size(), "***");
        return printable(shortened(text, 400));
    }

    void take(const HttpReply& reply, Matrix& matrix, bool isMain) try {
        const std::string server = withoutCredentials(m_request.url);
        const auto json = nlohmann::json::parse(reply.body, nullptr, false);
        if (reply.status == 401 || reply.status == 403)
            throw Error(
                fmt::format("{} refused us (HTTP {})", server, reply.status),
                fmt::format("Give a token in a file or in {}. Mimir and Cortex need --header 'X-Scope-OrgID: TENANT'.",
                            kTokenVariable));
        if (reply.status == 503 || reply.status == 429)
            throw Error(fmt::format("{} stayed busy (HTTP {})", server, reply.status),
                        "Try again later, or ask for less.");
        if (reply.status / 100 == 3)
            throw Error(fmt::format("{} redirects (HTTP {}), and no redirect is followed", server, reply.status),
                        "Give the address at which its page ends up in a browser.");
        if (!json.is_object() || !json.contains("status"))
            throw Refusal(fmt::format("{} did not answer as Prometheus does (HTTP {})", server, reply.status),
                          "Give the address that its own web page is at.");
        if (json["status"] != "success")
            throw Refusal("Prometheus says: " + said(json.value("error", "an error")));
        for (const auto& warning : json.value("warnings", nlohmann::json::array()))
            warnings.insert("Prometheus warns: " + said(warning));
        std::set<Labels> seen;
        for (const auto& series : json.at("data").at("result")) {
            Labels labels = series.at("metric");
            if (const auto name = labels.extract("__name__"); name && isMain)
                metricNames.insert(name.mapped());
            if (!seen.insert(labels).second)
                throw Refusal("the query gives several metrics with the same labels", "Ask for one metric at a time.");
            for (const auto& sample : series.at("values"))
                if (const auto value = parseNumber(sample.at(1).get<std::string>()))
                    matrix[labels][fromSeconds(sample.at(0))] = *value;
        }
    } catch (const nlohmann::json::exception& problem) {
        throw Refusal("the server's reply is not a range of series: " + said(problem.what()));
    }

    const ImportOptions& m_options;
    TimeRange m_range;
    Time m_step;
    HttpRequest m_request;
    std::vector<std::string> m_secrets;
};

/// The values of the labels that tell the series apart.
std::string seriesName(const Labels& labels, const Matrix& all) {
    std::vector<std::string> parts;
    for (const auto& [label, value] : labels)
        if (label == "job" || std::ranges::any_of(all, [&, &name = label, &own = value](const auto& other) {
                return !other.first.contains(name) || other.first.at(name) != own;
            }))
            parts.insert(label == "job" ? parts.begin() : parts.end(), value);
    return parts.empty() ? "series" : fmt::to_string(fmt::join(parts, " "));
}

/// The one series of start times that is of the same target.
const std::map<Time, double>* startsOf(const Labels& labels, const Matrix& starts) {
    const std::map<Time, double>* found = nullptr;
    for (const auto& [others, values] : starts) {
        const auto shared = [&, &own = others](const auto& label) { return own.contains(label.first); };
        const auto differs = [&, &own = others](const auto& label) {
            return shared(label) && own.at(label.first) != label.second;
        };
        if (others == labels)
            return &values;
        if (std::ranges::any_of(labels, shared) && std::ranges::none_of(labels, differs) &&
            std::exchange(found, &values))
            return nullptr;
    }
    return found;
}

std::string startsQuery(const Matrix& sizes) {
    std::set<std::string> jobs;
    for (const auto& [labels, values] : sizes)
        jobs.insert(labels.contains("job")
                        ? "process_start_time_seconds{job=" + nlohmann::json(labels.at("job")).dump() + "}"
                        : "process_start_time_seconds");
    return jobs.size() > 20 ? "process_start_time_seconds" : fmt::to_string(fmt::join(jobs, " or "));
}

/// A start time may be an exporter's. It is the program's own only if the curve starts afresh when it changes.
bool restartsShow(const std::map<Time, double>& sizes, const std::map<Time, double>& starts) {
    constexpr double kLeastFall = 0.02;
    int changes = 0;
    int falls = 0;
    for (auto start = starts.begin(), next = start; start != starts.end() && ++next != starts.end(); start = next) {
        const auto after = sizes.lower_bound(next->first);
        if (std::abs(next->second - start->second) <= 2 || after == sizes.begin() || after == sizes.end())
            continue;
        ++changes;
        falls += after->second < (1 - kLeastFall) * std::prev(after)->second;
    }
    return 2 * falls >= changes;
}

/// The server repeats the last sample of a series that has ended, for up to five minutes. Where samples' own times are
/// hidden, that shows as a flat end which begins just before another series does.
void dropLookBack(Matrix& sizes, Time step) {
    constexpr Time kLookBack = 5min;
    std::multiset<Time> beginnings;
    Time first = Time::max();
    for (const auto& [labels, values] : sizes) {
        beginnings.insert(values.begin()->first);
        first = std::min(first, values.begin()->first);
    }
    beginnings.erase(first);
    for (auto& [labels, values] : sizes) {
        const auto [end, last] = *values.rbegin();
        auto flat = values.rbegin();
        while (std::next(flat) != values.rend() && std::next(flat)->second == last && end - flat->first <= kLookBack)
            ++flat;
        const auto successor = beginnings.upper_bound(std::max(flat->first, values.begin()->first));
        if (successor != beginnings.end() && *successor <= end && end - *successor <= kLookBack + step) {
            values.erase(values.lower_bound(*successor), values.end());
            beginnings.erase(successor);
        }
    }
}

void addSeries(RunBuilder& builder, const std::string& name, const std::map<Time, double>& sizes,
               const std::map<Time, double>& scrapes, const std::map<Time, double>* starts, bool asGroup) {
    Time last = Time::min();
    std::optional<double> started;
    ProcessId process{};
    int generation = 0;
    for (const auto& [evaluated, value] : sizes) {
        // The server repeats a sample for up to five minutes, which would bridge a gap. Its own time tells.
        const auto scrape = scrapes.find(evaluated);
        const Time sampled = scrape == scrapes.end() ? evaluated : fromSeconds(scrape->second);
        const Time time = sampled <= evaluated + 1ms && sampled > evaluated - 1h ? sampled : evaluated;
        if (std::exchange(last, time) == time)
            continue;
        const auto start = starts && starts->contains(evaluated) ? std::optional(starts->at(evaluated)) : started;
        // It is worked out from the boot time, and so can waver by a second.
        if (start && started && std::abs(*start - *started) > 2) {
            ++generation;
            builder.end(process);
        }
        started = start;
        process = asGroup ? builder.processFor("", {.name = "total", .bornInRun = false})
                          : builder.processFor(fmt::format("{} {}", generation, name),
                                               {.name = name, .command = name, .bornInRun = generation > 0});
        builder.readings(asGroup ? SeriesKey{Dimension::Reported, name, process} : SeriesKey::of(Metric::Rss, process))
            .append({time, sizeFrom(value, 1).value_or(kUnknown)});
    }
}

/// One process whose curve is the sum of its groups.
void addTotalOfGroups(Run& run) {
    std::vector<Series> parts;
    parts.reserve(run.series.size());
    for (const auto& [key, series] : run.series)
        parts.push_back(series);
    Process& process = run.processes.front();
    const Series& total = run.series[SeriesKey::of(Metric::Rss, process.id)] = sumOf(parts);
    process.readings = std::ssize(total.points());
    process.peakRss = total.highest();
}

} // namespace

Run importPrometheus(const PrometheusQuery& wanted, const ImportOptions& options) {
    if (!wanted.url.starts_with("http://") && !wanted.url.starts_with("https://"))
        throw Error("the server's address must begin with http:// or https://");
    if (trimmed(wanted.query).empty() || wanted.from.empty())
        throw Error("a query and the start of a range are needed",
                    "For example: --query process_resident_memory_bytes --from now-24h.");
    const Time now = readClock(CLOCK_REALTIME) / 1s * 1s;
    const TimeRange range{parseMoment(wanted.from, now), parseMoment(wanted.to.empty() ? "now" : wanted.to, now)};
    const Time step = wanted.step.value_or(
        std::max<Time>(std::clamp<Time>(range.length() / 2000, 1s, 15s), range.length() / 50'000) / 1s * 1s);
    if (range.from >= range.to || step < 1ms || range.length() / step > kMostSteps)
        throw Error("the range must run forwards, in at most 2,000,000 steps of 1ms or more");

    Server server(wanted, options, range, step / 1ms * 1ms);
    Matrix sizes = server.ask(wanted.query, 0);
    const auto optional = [&](const std::string& query, int part, const char* loss) -> Matrix {
        try {
            return sizes.empty() ? Matrix() : server.ask(query, part);
        } catch (const Server::Refusal& refusal) {
            server.warnings.insert(fmt::format("{}: {}", loss, refusal.what()));
            return {};
        }
    };
    Matrix scrapes = optional("timestamp(" + wanted.query + "\n)", 1, "Gaps under five minutes cannot be seen");
    const Matrix starts = wanted.asGroups ? Matrix() : optional(startsQuery(sizes), 2, "Restarts cannot be seen");
    const auto hasOwnTimes = [](const auto& series) {
        return std::ranges::any_of(series.second, [](const auto& each) {
            return std::chrono::abs(fromSeconds(each.second) - each.first) > 1ms;
        });
    };
    if (std::ranges::none_of(scrapes, hasOwnTimes))
        dropLookBack(sizes, step);
    // A program's own client library reports its memory and its start together.
    const bool ownMetric = wanted.query.find("process_resident_memory_bytes") != std::string::npos;
    RunBuilder builder(kMissedScrapes);
    for (const auto& [labels, values] : sizes) {
        const auto* own = startsOf(labels, starts);
        addSeries(builder, seriesName(labels, sizes), values, scrapes[labels],
                  own && (ownMetric || restartsShow(values, *own)) ? own : nullptr, wanted.asGroups);
    }
    auto run = builder.finish({.command = wanted.query, .source = "prometheus"}, true);
    if (!run)
        throw Error("the query gave no data in that range",
                    server.warnings.empty() ? "Check its name and labels, and the range." : *server.warnings.begin());

    if (wanted.asGroups)
        addTotalOfGroups(*run);
    run->events.push_back({.kind = event::kNote,
                           .text = fmt::format("From {}, in steps of {}. The values are taken to be bytes of RSS.",
                                               withoutCredentials(wanted.url), formatDuration(step))});
    for (const std::string& warning : server.warnings) {
        options.warn(warning);
        run->events.push_back({.kind = event::kNotSeen, .text = warning});
    }
    return std::move(*run);
}

bool isPrometheusReply(std::string_view beginning) {
    const auto has = [&](std::string_view key) { return beginning.substr(0, 400).find(key) != std::string_view::npos; };
    // With its keys sorted, as by `jq -S`, the type comes after all the series.
    return trimmed(beginning).starts_with('{') && (has("\"resultType\"") || (has("\"data\"") && has("\"result\"") &&
                                                                             (has("\"metric\"") || has("\"values\""))));
}

Run importPrometheusReply(LineReader& lines, const ImportOptions& options) try {
    constexpr std::size_t kLongestReply = std::size_t(256) << 20;
    std::string text;
    for (std::string piece; !(piece = lines.nextPiece()).empty();)
        if (text.append(piece).size() > kLongestReply)
            throw std::length_error("it is a reply of more than 256 MiB");
    const auto json = nlohmann::json::parse(text);
    Matrix sizes;
    bool inBytes = true;
    for (const auto& series : json.at("data").at("result")) {
        const Labels labels = series.at("metric");
        inBytes &= labels.contains("__name__") && labels.at("__name__").find("bytes") != std::string::npos;
        for (const auto& sample : series.at("values"))
            if (const auto value = parseNumber(sample.at(1).get<std::string>());
                value && sample.at(0) >= 0 && sample.at(0) < 1e10)
                sizes[labels][fromSeconds(sample.at(0))] = *value * double(std::max<Bytes>(1, options.sizeUnit));
    }
    const auto metricOf = [](const auto& series) {
        return series.first.contains("__name__") ? series.first.at("__name__") : "";
    };
    if (std::ranges::adjacent_find(sizes, std::not_equal_to(), metricOf) != sizes.end())
        throw Error(quote(lines.path()) + " holds several metrics, which cannot be added up",
                    "Save the reply for one metric.");
    if (!inBytes && !options.sizeUnit)
        throw Ambiguity(quote(lines.path()) + " does not say what unit its values are in",
                        "Settle it with --unit B|KiB|MiB|GiB|MB|GB.", shortened(text, 400), {});
    dropLookBack(sizes, 1min);
    RunBuilder builder(kMissedScrapes);
    for (const auto& [labels, values] : sizes)
        addSeries(builder, seriesName(labels, sizes), values, {}, nullptr, false);
    return SkippedLines(lines).conclude(
        builder.finish({.command = std::string(baseName(lines.path())), .source = "prometheus"}, true), options);
} catch (const nlohmann::json::exception& problem) {
    throw Error(quote(lines.path()) +
                    " is not a whole reply to a range query: " + printable(shortened(problem.what(), 200)),
                "Save the reply of /api/v1/query_range.");
}

} // namespace tidemark
