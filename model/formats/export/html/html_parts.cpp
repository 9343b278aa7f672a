#include "model/formats/export/html/html_parts.h"

#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark::html {
namespace {

/// Narrower boxes could not be pointed at, and a browser nests only so deep.
constexpr double kNarrowestFlame = 0.003;
constexpr int kDeepestFlame = 200;

std::string figure(std::string_view label, std::string_view value, bool alarming = false) {
    return fmt::format("<div><small>{}</small><b{}>{}</b></div>", escaped(label), alarming ? " class=\"alarm\"" : "",
                       escaped(value));
}

std::string sourceTable(const Page::Source& source) {
    std::string html = "<table class=\"source\">";
    for (int number = source.excerpt->firstLine(); const std::string& line : source.excerpt->lines) {
        const auto size = source.sizes.find(number);
        const bool hot = size != source.sizes.end();
        std::string spaced;
        for (const char c : line)
            spaced += c == '\t' ? "    " : std::string(1, c);
        html += fmt::format(R"(<tr{}><td class="r">{}</td><td class="r muted">{}</td><td>{}</td></tr>)",
                            hot ? " class=\"hot alarm\"" : "", hot ? formatSize(size->second) : "", number++,
                            escaped(spaced));
    }
    return html + "</table>";
}

std::string rowOf(const Page::Row& row) {
    static constexpr std::array kLooks{"code", "", "own", "foreign"};
    return fmt::format(
        R"(<tr><td class="{}" style="padding-left:{}px">{}{} <span class="muted">{}</span></td>)"
        R"(<td class="r">{}</td><td class="r">{}</td></tr>)",
        kLooks.at(std::size_t(row.look)), 12 * row.depth, row.depth > 0 ? "└ " : "", escaped(row.name),
        escaped(row.note),
        row.bar ? fmt::format(R"(<div class="bar"><div style="width:{:.0f}%"></div></div>)", 100 * *row.bar) : "",
        escaped(row.value));
}

std::string flameOf(const std::vector<CallNode>& tree, const CallNode& node, double width, bool differential,
                    int depth) {
    const bool moved = std::abs(node.change) > node.amount.bytes / 20;
    const char* look = differential ? (!moved ? "" : node.change > 0 ? "warm" : "cool") : node.own ? "warm" : "";
    const std::string text =
        escaped(fmt::format("{} {} {}", node.label->name, differential ? "" : node.label->place,
                            differential ? formatChange(node.change) : formatSize(node.amount.bytes)));
    std::string html = fmt::format(R"(<div style="width:{:.2f}%"><span class="{}" title="{}">{}</span>)",
                                   std::floor(1e4 * width) / 100, look, text, text);
    for (const std::size_t child : node.children)
        if (const auto bytes = double(tree[child].amount.bytes);
            bytes > kNarrowestFlame * double(tree.front().amount.bytes) && depth < kDeepestFlame)
            html += flameOf(tree, tree[child], bytes / double(node.amount.bytes), differential, depth + 1);
    return html + "</div>";
}

} // namespace

std::string banner(std::string_view title, std::string_view subtitle, const Banner& banner) {
    // In the order of Banner::Sign.
    static constexpr std::array kTones{"muted", "good", "good", "warning", "accent", "alarm", "alarm", "accent"};
    std::string figures;
    for (const auto& [label, value] : banner.figures)
        figures += figure(label, value);
    return fmt::format(
        R"(<h1>{}</h1><p class="muted">{}</p><div class="figures"><span class="badge {}">{}</span>{}</div>)"
        "<p class=\"verdict\">{}</p>\n",
        escaped(title), escaped(subtitle), kTones.at(std::size_t(banner.sign)), escaped(banner.badge), figures,
        escaped(banner.sentence));
}

std::string answer(const Page& page) {
    std::string html = fmt::format(R"(<article><h3 class="{}">{}</h3><p class="muted">{}</p><div class="figures">)",
                                   page.group ? "code" : "", escaped(page.title), escaped(page.subtitle));
    for (const auto& [label, value, alarming] : page.figures)
        html += figure(label, value, alarming);
    html += "</div><div class=\"sections\">";
    for (const Page::Section& section : page.sections) {
        html += fmt::format("<section><h4>{}</h4><table>", escaped(section.title));
        for (const Page::Row& row : section.rows)
            html += rowOf(row);
        html += fmt::format("</table>{}<p class=\"muted\">{}</p></section>",
                            section.source && section.source->excerpt ? sourceTable(*section.source) : "",
                            escaped(section.remark));
    }
    return html + "</div></article>\n";
}

std::string sparkline(std::span<const Bytes> values, Extremes scale, bool standsOut) {
    std::string points;
    for (std::size_t i = 0; i < values.size(); ++i)
        if (values[i] != kUnknown)
            points += fmt::format("{:.1f},{:.1f} ", 240.0 * double(i) / double(values.size()),
                                  27 - 26 * double(values[i] - scale.lowest) /
                                           double(std::max<Bytes>(1, scale.highest - scale.lowest)));
    return fmt::format(
        R"(<svg class="{}" width="240" height="28"><polyline fill="none" stroke="currentcolor" points="{}"/></svg>)",
        standsOut ? "alarm" : "muted", points);
}

std::string table(const std::vector<TextRow>& rows, std::string_view alignment, std::span<const std::string> pictures) {
    std::string html = "<table class=\"list\">";
    for (const TextRow& row : rows) {
        html += "<tr>";
        for (std::size_t column = 0; column < row.size(); ++column)
            html += fmt::format("<{0}{1}>{2}</{0}>", &row == &rows.front() ? "th" : "td",
                                alignment[column] == 'r' ? " class=\"r\"" : "", escaped(row[column]));
        if (!pictures.empty())
            html += &row == &rows.front() ? "<th></th>" : "<td>" + pictures[&row - rows.data() - 1] + "</td>";
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

std::string flameGraph(const std::vector<CallNode>& tree, bool differential) {
    return "<div class=\"flames\">" + flameOf(tree, tree.front(), 1, differential, 0) + "</div>\n";
}

} // namespace tidemark::html
