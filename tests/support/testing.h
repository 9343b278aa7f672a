// What every test file needs: registration, paths, and checks with a tolerance.
#pragma once

#include "model/core/error.h"
#include "model/core/units.h"

#include <QTest>

namespace tidemark::test {

bool registerSuite(const char* file, QObject* (*make)());

/// Ends a test file. The file's name is the name by which CTest runs it.
#define TIDEMARK_SUITE(Class)                                                                                          \
    [[maybe_unused]] static const bool registered##Class =                                                             \
        registerSuite(__FILE__, []() -> QObject* { return new (Class); })

#define VERIFY_NEAR(actual, expected, tolerance)                                                                       \
    do {                                                                                                               \
        const double found = double(actual);                                                                           \
        const double wanted = double(expected);                                                                        \
        QVERIFY2(std::abs(found - wanted) <= double(tolerance), qPrintable(QString(#actual " is %1, not %2 ± %3")      \
                                                                               .arg(found, 0, 'g', 12)                 \
                                                                               .arg(wanted, 0, 'g', 12)                \
                                                                               .arg(double(tolerance))));              \
    } while (false)

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString& wholeText(text);                                                                                \
        QVERIFY2(wholeText.contains(part), qPrintable(wholeText));                                                     \
    } while (false)

/// A path in a folder of this test run's own, not yet used.
QString scratch(const QString& name);
QString sourceFile(const QString& relativePath);
QString builtFile(const QString& relativePath);
/// For PATH: the folders of the servers that ./dev has unpacked. Every test has them first on its own.
QString serverPath();
QString writeFile(const QString& name, const QByteArray& content);
QByteArray readFile(const QString& path);

/// The message of the Error that `attempt` throws, or "no error".
template <typename Attempt>
QString errorOf(Attempt attempt) {
    try {
        attempt();
        return "no error";
    } catch (const Error& error) {
        return error.what();
    }
}

} // namespace tidemark::test
