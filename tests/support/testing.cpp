#include "tests/support/testing.h"

#include <QApplication>
#include <QTemporaryDir>

namespace tidemark::test {
namespace {

QMap<QString, QObject* (*)()>& suites() {
    static QMap<QString, QObject* (*)()> all;
    return all;
}

const QTemporaryDir& scratchRoot() {
    static const QTemporaryDir folder(QDir::tempPath() + "/tidemark-test-XXXXXX");
    return folder;
}

} // namespace

bool registerSuite(const char* file, QObject* (*make)()) {
    suites().insert(QFileInfo(file).baseName(), make);
    return true;
}

QString scratch(const QString& name) {
    static int count = 0;
    const QString folder = scratchRoot().filePath(QString::number(++count));
    QDir().mkpath(folder);
    // Some tests act as another user.
    QFile::setPermissions(scratchRoot().path(), QFile::permissions(scratchRoot().path()) | QFile::ExeOther);
    return folder + "/" + name;
}

QString sourceFile(const QString& relativePath) {
    return SOURCE_DIR "/" + relativePath;
}

QString builtFile(const QString& relativePath) {
    return BINARY_DIR "/" + relativePath;
}

QString serverPath() {
    return builtFile("servers/usr/sbin") + ":" + builtFile("servers/usr/bin");
}

QString writeFile(const QString& name, const QByteArray& content) {
    QFile file(scratch(name));
    if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size())
        qFatal("cannot write %s", qPrintable(file.fileName()));
    return file.fileName();
}

QByteArray readFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace tidemark::test

/// PROGRAM FILE_test [QT TEST OPTIONS]
int main(int argc, char** argv) {
    using namespace tidemark::test;
    const auto make = argc > 1 ? suites().value(argv[1]) : nullptr;
    if (!make) {
        qWarning("Name one of: %s", qPrintable(suites().keys().join(' ')));
        return 2;
    }
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"})
        qputenv(variable, scratch("home").toLocal8Bit());
    qputenv("PATH", serverPath().toLocal8Bit() + ":" + qgetenv("PATH"));
    qputenv("QT_QPA_PLATFORM",
            qEnvironmentVariableIsSet("DISPLAY") && QString(argv[0]).endsWith("ui_tests") ? "xcb" : "offscreen");
    const QApplication application(argc, argv);
    qunsetenv("QT_QPA_PLATFORM");
    QApplication::setOrganizationName("tidemark");
    const std::unique_ptr<QObject> suite(make());
    return QTest::qExec(suite.get(), argc - 1, argv + 1);
}
