// Starts real programs for a test, and ends them again.
#pragma once

#include "tests/support/testing.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QProcess>

namespace tidemark::test {

/// Generous, as it only bounds a hang: a busy machine must not fail a test.
constexpr int kPatienceMs = 60'000;

struct Outcome {
    int status = -1; ///< 128 + signal if it was killed.
    QString out;
    QString err;

    QJsonObject json() const;
};

/// A program in a process group of its own, all of which ends with this object.
class Running {
public:
    explicit Running(const QStringList& command, const std::function<void()>& beforeExec = {});
    ~Running();

    int pid() const { return m_pid; }
    QString pidText() const { return QString::number(m_pid); }
    bool alive();
    void signal(int number) const;
    /// The next line of its standard output, without the line ending.
    QString readLine();
    void writeLine(const QByteArray& line = {});
    Outcome finish();

private:
    QProcess m_process;
    int m_pid = 0;
};

Outcome runProgram(const QStringList& command);
QStringList tidemarkCommand(const QStringList& arguments);
Outcome runTidemark(const QStringList& arguments);
/// The command for tests/targets/scripted.cpp, with steps separated by blanks.
QStringList scripted(const QString& steps);
/// Records a command, and returns the run file. The recording must succeed.
QString recordRun(const QStringList& command, const QStringList& options = {"--no-stacks"});

/// Copies the command line and the agent to `prefix`, where any user can run them. Returns the program.
QString installTo(const QString& prefix);
/// The command as run by a user without privileges.
QStringList asOrdinaryUser(const QStringList& command);
/// A new folder in which any user can write.
QString openFolder();

QJsonObject reportOf(const QString& file, const QStringList& options = {});
QList<QJsonObject> objectsOf(const QJsonValue& array);
QList<QJsonObject> findingsOf(const QJsonObject& report, const QString& kind);
/// Asks the stock sqlite3 program.
QString querySql(const QString& file, const QString& sql);
/// Waits until a run that is being recorded holds this many seconds.
bool waitForRecording(const QString& file, double seconds);

} // namespace tidemark::test
