// One HTTP request.
#pragma once

#include "model/core/units.h"

#include <functional>
#include <map>

namespace tidemark {

struct HttpRequest {
    std::string url;
    std::map<std::string, std::string> parameters;
    std::string bearerToken;
    Time patience{};
    std::function<void()> waiting; ///< Called now and then, and may throw to cancel.
};

struct HttpReply {
    long status = 0;
    std::string body;
};

/// It follows no redirect, so a token goes only where the user said. Throws if no whole reply came.
HttpReply httpGet(const HttpRequest& request);

/// For messages and notes.
std::string withoutCredentials(const std::string& url);

} // namespace tidemark
