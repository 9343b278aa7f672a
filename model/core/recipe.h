// What it takes to record the same thing again. It never holds the environment, which often has secrets.
#pragma once

#include "model/core/run.h"
#include "model/core/text.h"

namespace tidemark {

struct Recipe {
    /// Of the file that it was written to, so that a copy from elsewhere is told from a run that was recorded here.
    std::string fileIdentity;
    std::string folder;
    std::vector<std::string> options; ///< Of `tidemark run` or `attach`; only those that choose what is measured.

    std::string text() const {
        std::vector<std::string> words{fileIdentity, folder};
        words.insert(words.end(), options.begin(), options.end());
        return shellWords(words);
    }
    /// Empty for a run of format 1, or an imported one.
    static Recipe of(const Run& run) {
        const std::vector<std::string> texts = run.textsOf(event::kRecipe);
        const std::vector<std::string> words = splitShellWords(texts.empty() ? "" : texts.front());
        return words.size() < 2 ? Recipe() : Recipe{words[0], words[1], {words.begin() + 2, words.end()}};
    }
};

} // namespace tidemark
