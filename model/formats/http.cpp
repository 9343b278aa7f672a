#include "model/formats/http.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <memory>

namespace tidemark {
namespace {

constexpr std::size_t kLongestReply = std::size_t(512) << 20;

struct Transfer {
    const HttpRequest& request;
    HttpReply reply;
    std::exception_ptr cancelled;
};

std::size_t takeBody(char* bytes, std::size_t, std::size_t size, void* transfer) {
    std::string& body = static_cast<Transfer*>(transfer)->reply.body;
    return body.append(bytes, size).size() <= kLongestReply ? size : 0;
}

int keepWaiting(void* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) try {
    static_cast<Transfer*>(transfer)->request.waiting();
    return 0;
} catch (...) {
    static_cast<Transfer*>(transfer)->cancelled = std::current_exception();
    return 1;
}

} // namespace

std::string withoutCredentials(const std::string& url) {
    const std::size_t host = url.find("://") == std::string::npos ? 0 : url.find("://") + 3;
    const std::size_t at = url.rfind('@');
    const std::string bare = at == std::string::npos || at < host ? url : url.substr(0, host) + url.substr(at + 1);
    return printable(bare.substr(0, bare.find('?')));
}

HttpReply httpGet(const HttpRequest& request) {
    const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
    CURL* curl = handle.get();
    std::string url = request.url;
    for (const auto& [name, value] : request.parameters) {
        const std::unique_ptr<char, void (*)(void*)> escaped(curl_easy_escape(curl, value.data(), int(value.size())),
                                                             curl_free);
        url += fmt::format("{}{}={}", url.find('?') == std::string::npos ? '?' : '&', name, escaped.get());
    }
    Transfer transfer{request};
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, long(request.patience / 1ms));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, takeBody);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, keepWaiting);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
    if (!request.bearerToken.empty()) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.bearerToken.c_str());
    }
    const CURLcode outcome = curl_easy_perform(curl);
    const std::string server = withoutCredentials(request.url);
    if (transfer.cancelled)
        std::rethrow_exception(transfer.cancelled);
    if (outcome == CURLE_OPERATION_TIMEDOUT)
        throw Error(fmt::format("{} timed out after {}", server, formatDuration(request.patience)),
                    "Ask for less, or allow longer with --timeout.");
    if (outcome == CURLE_WRITE_ERROR)
        throw Error(server + " sent more than 512 MiB in one reply", "Ask for fewer series.");
    if (outcome != CURLE_OK)
        throw Error(fmt::format("cannot fetch {}: {}", server, curl_easy_strerror(outcome)),
                    "Check the address and the network.");
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
    return std::move(transfer.reply);
}

} // namespace tidemark
