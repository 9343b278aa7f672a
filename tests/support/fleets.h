// A table of replicas with known truth.
#pragma once

#include "tests/support/testing.h"

#include <random>

namespace tidemark::test {

/// A day of `count` replicas near 400 MiB, every five minutes. api-007 leaks 4 MiB an hour, and api-003 is 150 MiB
/// higher.
inline QString fleetTable(int count, bool allHealthy = false, double traffic = 0) {
    std::mt19937 random(1);
    std::normal_distribution<double> noise;
    std::vector<double> levels;
    QString table = "minutes";
    for (int replica = 0; replica < count; ++replica) {
        table += QString(",api-%1").arg(replica, 3, 10, QChar('0'));
        levels.push_back(replica == 3 && !allHealthy ? 550 : 400 + 8 * noise(random));
    }
    for (int minute = 0; minute < 1440; minute += 5) {
        table += QString("\n%1").arg(minute);
        for (int replica = 0; replica < count; ++replica)
            table += QString(",%1 MiB").arg(levels[replica] + traffic * std::sin(minute / 230.0) + noise(random) +
                                                (replica == 7 && !allHealthy ? minute / 15.0 : 0),
                                            0, 'f', 1);
    }
    return writeFile("fleet.csv", table.toUtf8() + "\n");
}

} // namespace tidemark::test
