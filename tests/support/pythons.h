// The interpreters that tests run: Debian's, Debian's shared library, and what ./dev fetched from conda-forge.
#pragma once

#include "tests/support/programs.h"

#include <QFile>
#include <QTest>

namespace tidemark::test {

inline QString fetchedPython(const QString& version) {
    return builtFile("pythons/" + version + "/bin/python");
}

inline void addPythonRows() {
    QTest::addColumn<QString>("python");
    QTest::newRow("Debian") << "/usr/bin/python3";
    QTest::newRow("shared libpython") << builtFile("tests/python_shared");
    for (const char* version : {"3.10", "3.11", "3.12", "3.13", "3.14", "3.15"})
        QTest::newRow(version) << fetchedPython(version);
}

#define FETCH_PYTHON()                                                                                                 \
    QFETCH(QString, python);                                                                                           \
    if (!QFile::exists(python))                                                                                        \
    QSKIP("this interpreter comes from conda-forge, which needs micromamba")

/// The command for a program in tests/targets/objects.py.
inline QStringList objects(const QString& python, const QString& program) {
    return {python, "-B", sourceFile("tests/targets/objects.py"), program};
}

} // namespace tidemark::test
