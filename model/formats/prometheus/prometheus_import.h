// Makes a run out of series that a Prometheus server already keeps.
#pragma once

#include "model/core/run.h"
#include "model/formats/import/import.h"

namespace tidemark {

inline constexpr const char* kTokenVariable = "TIDEMARK_PROMETHEUS_TOKEN";

struct PrometheusQuery {
    std::string url;
    std::string query; ///< Its values are bytes.
    std::string from;  ///< As parseMoment() takes them.
    std::string to;
    std::string tokenFile;
    bool asGroups = false;
    std::vector<std::string> headers{}; ///< Each as "Name: value". The values are treated as credentials.
    std::optional<Time> step;
    Time patience = 60s; ///< For each request.
};

Run importPrometheus(const PrometheusQuery& wanted, const ImportOptions& options);

} // namespace tidemark
