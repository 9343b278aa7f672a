// Real servers on loopback, with configurations and keys of the test's own.
#pragma once

#include "tests/support/programs.h"

#include <memory>

namespace tidemark::test {

/// A port that was free a moment ago.
QString freePort();

struct SshServer {
    SshServer();

    /// The ssh command that gets in, as --ssh takes it. The host is 127.0.0.1, and tidemark is on its PATH.
    QString client;
    std::unique_ptr<Running> daemon;
};

struct PrometheusServer {
    static constexpr qint64 kStart = 1'700'000'000;

    /// For six hours from kStart, every 15 s: job "api" leaks 1 MiB a minute from 100 MiB and restarts every two
    /// hours, and job "db" holds 50 MiB and is not scraped from minute 100 to minute 103.
    PrometheusServer();

    QString url;
    std::unique_ptr<Running> daemon;
};

} // namespace tidemark::test
