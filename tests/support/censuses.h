// For the tests of the runtimes' readers, which attach to real programs.
#pragma once

#include "tests/support/stacks.h"

#include <csignal>

namespace tidemark::test {

inline QString runtimeSource(const QString& name) {
    return sourceFile("tests/targets/runtimes/" + name);
}

/// The first whose name ends so, at the end of the work. Empty if there is none.
inline QJsonObject groupNamed(const QString& file, const QString& by, const QString& name) {
    for (const QJsonObject& group : groupsIn(file, {"--at", "work-end"}, by))
        if (group["name"].toString().endsWith(name))
            return group;
    return {};
}

/// Attaches until there are three censuses, and returns the run file.
inline QString censusOf(const Running& target, const QStringList& options = {}) {
    const QString file = scratch("run.tidemark");
    Running recorder(tidemarkCommand(QStringList{"attach", "-o", file} + options << target.pidText()));
    const auto counted = [&] {
        return QFile::exists(file) && querySql(file, "SELECT count(*) FROM census").toInt() >= 3;
    };
    QTest::qVerify(QTest::qWaitFor(counted, kPatienceMs), "it is counted", "", __FILE__, __LINE__);
    recorder.signal(SIGINT);
    recorder.finish();
    return file;
}

/// Of a program that prints a line once it has made all that it will.
inline QString censusOf(const QStringList& command, const QStringList& options = {}) {
    Running target(command);
    target.readLine();
    return censusOf(target, options);
}

} // namespace tidemark::test
