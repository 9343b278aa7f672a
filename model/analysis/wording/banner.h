// A verdict or an outcome at a glance: a badge, a few figures and one sentence.
#pragma once

#include "model/analysis/compare/comparison.h"

namespace tidemark {

struct Banner {
    /// Each has a colour and a shape.
    enum class Sign { Open, Calm, Good, Filling, Stepped, Rising, Dead, Peaked };
    struct Figure {
        std::string label;
        std::string value;
    };
    /// A name in the sentence that is a group.
    struct Link {
        std::string name;
        Dimension dimension{};
        std::string group = name;
    };

    Sign sign = Sign::Open;
    std::string badge;
    std::vector<Figure> figures;
    std::string sentence;
    std::vector<Link> links;
};

Banner bannerOf(const Run& run, const Report& report);
Banner bannerOf(const Comparison& comparison);

/// Whether the program exited with an error before there was anything to judge.
bool failedAtOnce(const Run& run, const Report& report);

/// "Growing 22 MiB/min", for a list of runs.
std::string briefOf(const Run& run, const Report& report);

} // namespace tidemark
