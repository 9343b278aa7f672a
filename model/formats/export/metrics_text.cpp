#include "model/formats/export/metrics_text.h"

#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// Each name that a label has ever had is a series that Prometheus keeps.
constexpr std::size_t kMostInAFamily = 5;
constexpr std::size_t kLongestLabelValue = 200;

using SampleLabels = std::vector<std::pair<const char*, std::string>>;

class Exposition {
public:
    explicit Exposition(std::string target) : m_target(std::move(target)) {}

    void begin(const char* name, const char* help, const char* type = "gauge") {
        m_name = name;
        m_text += fmt::format("{0}{1} {2}\n# TYPE tidemark_{1} {3}\n", kMetricsBeginning, name, help, type);
    }
    void add(double value, const SampleLabels& labels = {}) {
        std::string series = fmt::format("tidemark_{}{{target={}", m_name, quoted(m_target));
        for (const auto& [key, text] : labels)
            series += fmt::format(",{}={}", key, quoted(text));
        // One that is there twice would make the collector refuse the whole file.
        if (m_series.insert(series).second)
            m_text += fmt::format("{}}} {}\n", series, value);
    }
    const std::string& text() const { return m_text; }

private:
    static std::string quoted(const std::string& text) {
        std::string escaped = "\"";
        for (const char c : shortened(printable(text), kLongestLabelValue))
            escaped += c == '"' || c == '\\' ? std::string{'\\', c} : std::string(1, c);
        return escaped + "\"";
    }

    std::string m_target;
    const char* m_name = "";
    std::set<std::string> m_series;
    std::string m_text;
};

/// A verdict on growth has causes in their place.
std::vector<Holder> latestHolders(const Run& run, const Report& report, const StackSource& stacks) {
    if (!report.verdict.holders.empty() || run.processes.empty())
        return report.verdict.holders;
    const Time end = run.has(Dimension::Site) ? heapEndOf(run, ProcessId::Tree) : lastReadingOf(run, ProcessId::Tree);
    return largestHoldersOf(run, report.lanes, stacks, {end, totalOf(run, report.metric).valueAt(end).value_or(0)});
}

/// A report leaves out a limit that is far off, and a chart of this figure needs it.
std::optional<Forecast> forecastIn(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    for (const Finding& finding : report.findings)
        if (const auto* approach = finding.as<found::LimitApproach>();
            approach && !approach->killedAfter && verdict.growth())
            return approach->forecast;
    if (!verdict.as<state::Growing>() || verdict.growth()->as<found::Grew>()->restarts > 0)
        return {};
    return forecastOf(
        [&](const char* group) { return run.seriesOf(Dimension::Machine, group).valueAt(run.info.duration); },
        verdict.trend.rate, verdict.trend.rateError);
}

void addGrowth(Exposition& out, const Run& run, const Report& report, bool established) {
    const Verdict& verdict = report.verdict;
    out.begin("state", "1 for the state of the verdict, and 0 for the others.");
    for (std::size_t state = 0; state < kStateKeys.size(); ++state)
        out.add(State(state) == verdict.state(), {{"state", kStateKeys.at(state)}});
    out.begin("growth_established", "1 while growth has held for long and is large: the one to alert on.");
    out.add(established);
    out.begin("growth_bytes_per_second", "The rate of growth; 0 if there is none, and absent while that is undecided.");
    if (const auto rate = verdict.bytesPerSecond())
        out.add(*rate);
    out.begin("time_to_limit_seconds", "The soonest that the growth meets a limit.");
    if (const auto forecast = forecastIn(run, report))
        out.add(toSeconds(forecast->soonest), {{"limit", forecast->kind}});
    out.begin("cause_bytes_per_second", "The rate of each of the largest causes of the growth.");
    for (const Cause& cause : verdict.causes | std::views::take(kMostInAFamily))
        out.add(std::min(cause.rate, verdict.trend.rate),
                {{"name", cause.name},
                 {"dimension", keyOf(cause.dimension)},
                 {"line", cause.lines.empty() ? "" : cause.lines.front().line}});
}

} // namespace

std::string metricsText(const Run& run, const Report& report, const StackSource& stacks,
                        const MetricsContext& context) {
    Exposition out(context.target);
    out.begin("recording", "1 while it is being recorded.");
    out.add(run.info.live);
    out.begin("judged_timestamp_seconds", "When this was written.");
    out.add(double(context.now / 1s));
    addGrowth(out, run, report, context.growthEstablished);
    out.begin("memory_bytes", "The latest reading of the headline metric.");
    if (const auto size = totalOf(run, report.metric).valueAt(run.info.duration))
        out.add(double(*size), {{"metric", infoOf(report.metric).key}});
    out.begin("holder_bytes", "The size of each of the largest holders.");
    const std::vector<Holder> holders = latestHolders(run, report, stacks);
    for (const Holder& holder : holders | std::views::take(kMostInAFamily))
        out.add(double(holder.bytes),
                {{"name", holder.plainName}, {"dimension", keyOf(holder.dimension)}, {"line", holder.line}});
    out.begin("oom_kills_total", "Processes that the kernel killed for want of memory.", "counter");
    out.add(double(std::ranges::count(run.events, std::string_view(event::kOomKill), &Event::kind)));
    return out.text();
}

} // namespace tidemark
