// The answer about one subject, as figures, bars and links. The inspector and the HTML report lay it out.
#pragma once

#include "model/analysis/answers/subject.h"
#include "model/analysis/diagnosis/explanation.h"
#include "model/analysis/holders/call_tree.h"

namespace tidemark {

/// All of its text is printable, and none of it is markup.
struct Page {
    struct Figure {
        std::string label;
        std::string value;
        bool alarming = false;
    };
    struct Row {
        enum class Look { Code, Prose, Own, Foreign };

        std::string name;
        std::string value{};
        std::optional<Subject> link{};
        std::optional<double> bar{}; ///< From 0 to 1.
        std::string note{};
        Look look = Look::Code;
        int depth = 0;
    };
    struct Source {
        ShownFrame line;
        std::optional<SourceExcerpt> excerpt;
        std::map<int, Bytes> sizes; ///< By line.
        bool freed = false;
    };
    struct Section {
        std::string title;
        std::vector<Row> rows{};
        std::string remark{};
        std::optional<Source> source{};
        std::string stack{};   ///< As text, for the clipboard.
        bool ofTheRun = false; ///< And not of the page's subject.
    };

    std::string title;
    std::string subtitle{};
    std::vector<Figure> figures{};
    std::vector<Section> sections{};
    std::optional<about::Group> group{}; ///< If it is about one. Then its title is a name in the code.
    std::optional<Subject> previous{};
    std::optional<Subject> next{};
    bool lacksLine = false; ///< It is a cause, and nothing says where it is allocated.

    /// Leaves out a section that has nothing to show.
    void add(Section section) {
        if (!section.rows.empty() || !section.remark.empty() || section.source)
            sections.push_back(std::move(section));
    }
};

/// What the user is looking at as they ask.
struct Inquiry {
    const Run& run;
    const Report& report;
    StackSource stacks;
    Dimension dimension{};
    const std::vector<Group>* groups = nullptr; ///< Those of `dimension` and `process`, if they are at hand.
    ProcessId process = ProcessId::Tree;
    TimeRange work; ///< From the chart's baseline.
    std::optional<TimeRange> selection{};
    Series whole{}; ///< The chart's line.
    HeapQuestion flames{};
    CallTreeOptions tree{};
};

Page pageOn(const Inquiry& inquiry, const Subject& subject);

} // namespace tidemark
