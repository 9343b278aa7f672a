#include "model/formats/prometheus/http.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <memory>
#include <thread>
#include <unistd.h>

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

using Url = std::unique_ptr<CURLU, void (*)(CURLU*)>;

Url parseUrl(const std::string& text) {
    Url url(curl_url(), curl_url_cleanup);
    // The text may hold a password, so the message does not repeat it.
    if (const CURLUcode problem = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0); problem != CURLUE_OK)
        throw Error(std::string("the server's address cannot be read: ") + curl_url_strerror(problem),
                    "Write it like https://host:9090.");
    curl_url_set(url.get(), CURLUPART_QUERY, nullptr, 0);
    curl_url_set(url.get(), CURLUPART_FRAGMENT, nullptr, 0);
    return url;
}

std::string partOf(const Url& url, CURLUPart part) {
    char* text = nullptr;
    curl_url_get(url.get(), part, &text, 0);
    const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
    return text ? text : "";
}

HttpReply askOnce(const HttpRequest& request) {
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
    // The tarball's libcurl knows only of the certificates where it was built. Debian and Red Hat keep theirs here.
    for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"})
        if (access(bundle, R_OK) == 0)
            curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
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
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
    for (const std::string& header : request.headers)
        headers.reset(curl_slist_append(headers.release(), header.c_str()));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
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

} // namespace

std::string serverAddress(const std::string& pasted) {
    const Url url = parseUrl(pasted);
    std::string path = partOf(url, CURLUPART_PATH);
    path.erase(path.find_last_not_of('/') + 1);
    for (const std::string_view page : {"/graph", "/query", "/classic", "/api/v1/query_range", "/api/v1"})
        path.resize(path.size() - (path.ends_with(page) ? page.size() : 0));
    curl_url_set(url.get(), CURLUPART_PATH, (path + "/api/v1/query_range").c_str(), 0);
    return partOf(url, CURLUPART_URL);
}

std::string withoutCredentials(const std::string& url) {
    const Url bare = parseUrl(url);
    curl_url_set(bare.get(), CURLUPART_USER, nullptr, 0);
    curl_url_set(bare.get(), CURLUPART_PASSWORD, nullptr, 0);
    return printable(partOf(bare, CURLUPART_URL));
}

HttpReply httpGet(const HttpRequest& request) {
    constexpr Time kLongestPause = 4s;
    constexpr Time kSlice = 50ms;
    for (Time pause = 250ms;; pause *= 2) {
        HttpReply reply = askOnce(request);
        if ((reply.status != 503 && reply.status != 429) || pause > std::min(kLongestPause, request.patience))
            return reply;
        for (Time waited{}; waited < pause; waited += kSlice) {
            request.waiting();
            std::this_thread::sleep_for(kSlice);
        }
    }
}

} // namespace tidemark
