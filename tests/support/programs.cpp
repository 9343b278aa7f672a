#include "tests/support/programs.h"

#include <QJsonDocument>
#include <csignal>
#include <unistd.h>

namespace tidemark::test {

QJsonObject Outcome::json() const {
    return QJsonDocument::fromJson(out.toUtf8()).object();
}

Running::Running(const QStringList& command, const std::function<void()>& beforeExec) {
    m_process.setChildProcessModifier([beforeExec] {
        setpgid(0, 0);
        if (beforeExec)
            beforeExec();
    });
    m_process.start(command.first(), command.mid(1));
    if (!m_process.waitForStarted(kPatienceMs))
        qFatal("cannot start %s", qPrintable(command.join(' ')));
    m_pid = int(m_process.processId());
}

Running::~Running() {
    if (m_process.state() == QProcess::NotRunning)
        return; // Once it has been reaped, its id may be someone else's.
    kill(-m_pid, SIGKILL);
    m_process.waitForFinished(kPatienceMs);
}

bool Running::alive() {
    return m_process.state() == QProcess::Running && !m_process.waitForFinished(1);
}

void Running::signal(int number) const {
    if (m_process.state() == QProcess::Running)
        kill(m_pid, number);
}

QString Running::readLine() {
    while (!m_process.canReadLine() && m_process.waitForReadyRead(kPatienceMs)) {
    }
    return m_process.readLine().trimmed();
}

void Running::writeLine(const QByteArray& line) {
    m_process.write(line + '\n');
    m_process.waitForBytesWritten(kPatienceMs);
}

Outcome Running::finish() {
    m_process.closeWriteChannel();
    if (m_process.state() != QProcess::NotRunning && !m_process.waitForFinished(3 * kPatienceMs))
        return {-1, m_process.readAllStandardOutput(), "it did not end: " + m_process.readAllStandardError()};
    return {m_process.exitCode() + (m_process.exitStatus() == QProcess::CrashExit ? 128 : 0),
            m_process.readAllStandardOutput(), m_process.readAllStandardError()};
}

Outcome runProgram(const QStringList& command) {
    return Running(command).finish();
}

QStringList tidemarkCommand(const QStringList& arguments) {
    return QStringList{builtFile("bin/tidemark")} + arguments;
}

Outcome runTidemark(const QStringList& arguments) {
    return runProgram(tidemarkCommand(arguments));
}

QStringList scripted(const QString& steps) {
    return QStringList{builtFile("tests/scripted")} + steps.split(' ');
}

QString recordRun(const QStringList& command, const QStringList& options) {
    QString file = scratch("run.tidemark");
    const Outcome outcome = runTidemark(QStringList{"run", "-o", file} + options + QStringList{"--"} + command);
    QTest::qVerify(outcome.status == 0, "the recording succeeds",
                   qPrintable(QString::number(outcome.status) + outcome.err), __FILE__, __LINE__);
    return file;
}

QString installTo(const QString& prefix) {
    for (const char* file : {"bin/tidemark", "lib/tidemark/libtidemark-agent.so", "lib/tidemark/node/sampler.cjs",
                             "lib/tidemark/node/buffers.cjs"})
        runProgram({"install", "-D", builtFile(file), prefix + "/" + file});
    return prefix + "/bin/tidemark";
}

QStringList asOrdinaryUser(const QStringList& command) {
    return geteuid() == 0 ? QStringList{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"} + command
                          : command;
}

QString openFolder() {
    QString folder = scratch("open");
    runProgram({"mkdir", "-m", "777", folder});
    return folder;
}

QJsonObject reportOf(const QString& file, const QStringList& options) {
    const Outcome outcome = runTidemark(QStringList{"report", file, "--json"} + options);
    QTest::qVerify(outcome.status == 0, "the report succeeds", qPrintable(outcome.err), __FILE__, __LINE__);
    return outcome.json();
}

QList<QJsonObject> objectsOf(const QJsonValue& array) {
    QList<QJsonObject> objects;
    for (const auto& element : array.toArray())
        objects.append(element.toObject());
    return objects;
}

QList<QJsonObject> findingsOf(const QJsonObject& report, const QString& kind) {
    QList<QJsonObject> findings = objectsOf(report["findings"]);
    findings.removeIf([&](const QJsonObject& finding) { return finding["kind"] != kind; });
    return findings;
}

QString querySql(const QString& file, const QString& sql) {
    const Outcome outcome = runProgram({"sqlite3", "-cmd", ".timeout 10000", file, sql});
    return (outcome.out + outcome.err).trimmed();
}

bool waitForRecording(const QString& file, double seconds) {
    return QTest::qWaitFor(
        [&] {
            const QJsonObject report = runTidemark({"report", file, "--json"}).json();
            return report["duration_s"].toDouble(-1) >= seconds && !report["peak_bytes"].isNull();
        },
        kPatienceMs);
}

} // namespace tidemark::test
