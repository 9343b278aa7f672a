// The pieces of the web page. Whatever text they are given stays text.
#pragma once

#include "model/analysis/answers/chart.h"
#include "model/analysis/answers/page.h"
#include "model/analysis/wording/banner.h"
#include "model/formats/export/text_table.h"

namespace tidemark::html {

/// Fit for an element's content and for a quoted attribute.
std::string escaped(std::string_view text);

/// The whole page around `body`.
std::string document(std::string_view title, std::string_view body);
std::string banner(std::string_view title, std::string_view subtitle, const Banner& banner);
std::string answer(const Page& page);
/// The first row has the headings. `alignment` has an l or an r for each column. `pictures` are markup for one more
/// column, one for each row below the headings.
std::string table(const std::vector<TextRow>& rows, std::string_view alignment,
                  std::span<const std::string> pictures = {});
/// A small curve through values at even steps, which may be unknown.
std::string sparkline(std::span<const Bytes> values, Extremes scale, bool standsOut);
/// In a differential tree, colours say which run has more.
std::string flameGraph(const std::vector<CallNode>& tree, bool differential);

/// Charts that share their axes, and the colours of their groups.
class Charts {
public:
    void add(const Run& run, const Report& report, Chart chart);
    std::string drawn(std::size_t index) const;

private:
    struct Sampled {
        const Run* run = nullptr;
        const Report* report = nullptr;
        Chart chart;
    };

    double x(Time time) const;
    double y(double bytes) const;
    std::string colourOf(const Chart& chart, std::size_t band) const;
    std::string axes(const Sampled& one) const;
    std::string curves(const Chart& chart) const;
    std::string events(const Sampled& one) const;
    std::string readouts(const Sampled& one) const;

    std::vector<Sampled> m_charts;
    std::vector<std::string> m_named;
    Time m_end = 1ms;
    double m_lowest = 0;
    double m_highest = 16 * kKiB;
};

} // namespace tidemark::html
