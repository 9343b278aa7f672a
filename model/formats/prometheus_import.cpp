#include "model/formats/prometheus_import.h"

#include "model/core/text.h"
#include "model/formats/http.h"
#include "model/formats/run_builder.h"
#include "model/formats/stamps.h"
#include "model/system/clock.h"
#include "model/system/descriptor.h"

#include <algorithm>
#include <fmt/format.h>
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
          m_request{wanted.url.substr(0, wanted.url.find_last_not_of('/') + 1) + "/api/v1/query_range",
                    {},
                    tokenOf(wanted),
                    wanted.patience} {}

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
        for (std::size_t at = 0;
             !m_request.bearerToken.empty() && (at = text.find(m_request.bearerToken, at)) != std::string::npos;
             at += 3)
            text.replace(at, m_request.bearerToken.size(), "***");
        return printable(shortened(text, 400));
    }

    void take(const HttpReply& reply, Matrix& matrix, bool isMain) try {
        const std::string server = withoutCredentials(m_request.url);
        const auto json = nlohmann::json::parse(reply.body, nullptr, false);
        if (reply.status == 401 || reply.status == 403)
            throw Error(fmt::format("{} refused us (HTTP {})", server, reply.status),
                        fmt::format("Give a token in a file or in {}.", kTokenVariable));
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
        generation += start && started && std::abs(*start - *started) > 2;
        started = start;
        process = asGroup ? builder.processFor("", {.name = "total", .bornInRun = false})
                          : builder.processFor(fmt::format("{} {}", generation, name),
                                               {.name = name, .command = name, .bornInRun = generation > 0});
        builder.readings(asGroup ? SeriesKey{"reported", name, process} : SeriesKey::of(Metric::Rss, process))
            .push_back({time, sizeFrom(value, 1).value_or(kUnknown)});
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
    process.peakRss = total.peak().value_or(Point{}).value;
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
    const Matrix sizes = server.ask(wanted.query, 0);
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
    RunBuilder builder(kMissedScrapes);
    for (const auto& [labels, values] : sizes)
        addSeries(builder, seriesName(labels, sizes), values, scrapes[labels], startsOf(labels, starts),
                  wanted.asGroups);
    auto run = builder.finish({.command = wanted.query, .source = "prometheus"}, true);
    if (!run)
        throw Error("the query gave no data in that range",
                    server.warnings.empty() ? "Check its name and labels, and the range." : *server.warnings.begin());

    if (wanted.asGroups)
        addTotalOfGroups(*run);
    for (Process& process : run->processes) // However soon before the end it was replaced.
        process.ended |= std::ranges::any_of(
            run->processes, [&](const Process& next) { return next.name == process.name && next.id > process.id; });
    run->events.push_back({.kind = event::kNote,
                           .text = fmt::format("From {}, in steps of {}. The values are taken to be bytes of RSS.",
                                               withoutCredentials(wanted.url), formatDuration(step))});
    for (const std::string& warning : server.warnings) {
        options.warn(warning);
        run->events.push_back({.kind = event::kNotSeen, .text = warning});
    }
    return std::move(*run);
}

} // namespace tidemark
