// Sets up one handle for each customer's transfer in turn, with that customer's files.
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void configure(CURL* handle, long customer) {
    char path[200];
    curl_easy_reset(handle);
    snprintf(path, sizeof path, "customers/%012ld/profiles/default/state/cookies.txt", customer);
    curl_easy_setopt(handle, CURLOPT_COOKIEFILE, path);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "fetcher/1.0");
    curl_easy_setopt(handle, CURLOPT_URL, "file:///dev/null");
}

static int has_work(long customer) {
    return customer % 50 == 0;
}

int main(void) {
    CURL* handle = curl_easy_init();
    long customer = 0;
    for (time_t end = time(NULL) + atoi(getenv("SECS")); time(NULL) < end; usleep(50000)) {
        for (int i = 0; i < 120; i++) {
            configure(handle, ++customer);
            if (has_work(customer) && curl_easy_perform(handle) != CURLE_OK)
                return 1;
        }
    }
    curl_easy_cleanup(handle);
}
