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
    std::vector<std::string> headers{}; ///< Each as "Name: value".
    Time patience{};
    std::function<void()> waiting; ///< Called now and then, and may throw to cancel.
};

struct HttpReply {
    long status = 0;
    std::string body;
};

/// It follows no redirect, so a token goes only where the user said. A server that is busy is asked again a few
/// times. Throws if no whole reply came.
HttpReply httpGet(const HttpRequest& request);

/// The address of the API, from one that may have been pasted from a browser. Throws if it is none.
std::string serverAddress(const std::string& pasted);

/// For messages and notes.
std::string withoutCredentials(const std::string& url);

} // namespace tidemark
