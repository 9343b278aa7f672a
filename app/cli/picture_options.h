// The options that `plot` and `compare` share, and the request to tidemark-gui that they make up.
#pragma once

#include "app/cli/reading_options.h"

#include <nlohmann/json.hpp>

namespace tidemark {

class PictureRequest {
public:
    explicit PictureRequest(Options& options);

    /// An option whose text goes into the request under its own name.
    void passOn(Options& options, const char* key, const char* placeholder, const char* help);

    bool wanted() const { return !m_output.empty(); }
    void requireFree(const Arguments& inputs) const;
    [[noreturn]] void draw(Arguments inputs);

    ReadingOptions reading;
    nlohmann::json json;

private:
    std::string m_output;
    bool m_force = false;
    bool m_dark = false;
    bool m_fit = false;
};

} // namespace tidemark
