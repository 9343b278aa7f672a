// Reading a run's stacks through the command line.
#pragma once

#include "tests/support/programs.h"

namespace tidemark::test {

/// The command for tests/targets/allocator.cpp.
inline QStringList allocator(const QStringList& arguments) {
    return QStringList{builtFile("tests/allocator")} + arguments;
}

/// The command for tests/targets/awkward.cpp.
inline QStringList awkward(const QStringList& arguments) {
    return QStringList{builtFile("tests/awkward")} + arguments;
}

inline QStringList attachTo(const Running& target, const QString& file,
                            const QStringList& options = {"--stacks=exact"}) {
    return tidemarkCommand(QStringList{"attach", "-q", "-o", file, target.pidText()} + options);
}

inline QList<QJsonObject> groupsIn(const QString& file, const QStringList& options = {"--at", "end"},
                                   const QString& by = "site") {
    return objectsOf(runTidemark(QStringList{"groups", file, "--json", "--by", by} + options).json()["groups"]);
}

/// The sum of one figure over the groups of a function, which has a site for each of its lines.
inline qint64 totalIn(const QList<QJsonObject>& groups, const QString& function, const QString& figure = "bytes") {
    qint64 sum = 0;
    for (const QJsonObject& group : groups)
        if (group["name"].toString().section(' ', 0, 0) == function)
            sum += group[figure].toInteger();
    return sum;
}

inline QString notSeenIn(const QString& file) {
    return reportOf(file)["not_seen"].toVariant().toStringList().join('\n');
}

inline bool waitForNotSeen(const QString& file, const QString& text) {
    return QTest::qWaitFor([&] { return runTidemark({"report", file}).out.simplified().contains(text); }, kPatienceMs);
}

inline bool waitForAgent(const QString& file) {
    return QTest::qWaitFor([&] { return runTidemark({"report", file}).out.contains("since attach"); }, kPatienceMs);
}

} // namespace tidemark::test
