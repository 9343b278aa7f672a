#include "tests/support/servers.h"

#include "model/system/descriptor.h"
#include "tests/support/testing.h"

#include <QDir>
#include <netinet/in.h>
#include <unistd.h>

namespace tidemark::test {

QString freePort() {
    const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (bind(probe.number(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
        getsockname(probe.number(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
        qFatal("no port is free");
    return QString::number(ntohs(address.sin_port));
}

SshServer::SshServer() {
    const QString folder = scratch("ssh");
    const QString port = freePort();
    QDir().mkpath(folder);
    for (const char* key : {"/host", "/user"})
        runProgram({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder + key});
    const QString settings =
        QString("ListenAddress 127.0.0.1:%1\nHostKey %2/host\nAuthorizedKeysFile %2/user.pub\nPidFile "
                "none\nStrictModes no\nUsePAM yes\n"
                "PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv PATH=%3:/usr/bin:/bin HOME=%2\n")
            .arg(port, folder, builtFile("bin"));
    daemon = std::make_unique<Running>(QStringList{sourceFile("tests/support/sshd.sh"), "-D", "-E", folder + "/log",
                                                   "-f", writeFile("sshd_config", settings.toUtf8())});
    client = QString("ssh -F none -p %1 -i %2/user -o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes -o "
                     "LogLevel=error "
                     "-o StrictHostKeyChecking=no -o UserKnownHostsFile=%2/known")
                 .arg(port, folder);
    if (!QTest::qWaitFor([&] { return runProgram(client.split(' ') + QStringList{"127.0.0.1", "true"}).status == 0; },
                         kPatienceMs / 3))
        qFatal("sshd does not let us in: %s", readFile(folder + "/log").right(600).constData());
}

PrometheusServer::PrometheusServer() {
    QByteArray sizes;
    QByteArray starts;
    for (const bool api : {true, false}) {
        for (qint64 time = 0; time <= 6 * 3600 - 15; time += 15) {
            if (!api && time > 6000 && time < 6180)
                continue;
            const QString line = QString("%1{job=\"%2\",instance=\"web1\"} %3 %4\n");
            const char* job = api ? "api" : "db";
            sizes += line.arg("process_resident_memory_bytes", job)
                         .arg((api ? 100 * 60 + time % 7200 : qint64(50) * 60) * (1 << 20) / 60)
                         .arg(kStart + time)
                         .toUtf8();
            starts += line.arg("process_start_time_seconds", job)
                          .arg(kStart + (api ? time / 7200 * 7200 : 0))
                          .arg(kStart + time)
                          .toUtf8();
        }
    }
    const QString data = scratch("tsdb");
    const QString address = "127.0.0.1:" + freePort();
    runProgram({"promtool", "tsdb", "create-blocks-from", "openmetrics",
                writeFile("metrics", sizes + starts + "# EOF\n"), data});
    daemon = std::make_unique<Running>(
        QStringList{"prometheus", "--config.file=" + writeFile("prometheus.yml", "scrape_configs: []\n"),
                    "--storage.tsdb.path=" + data, "--storage.tsdb.retention.time=100y",
                    "--web.listen-address=" + address, "--log.level=error"});
    url = "http://" + address;
    const auto answers = [&] {
        return runTidemark(
                   {"import", "--prometheus", url, "--query", "vector(1)", "--from", "now-5", "-o", scratch("probe")})
                   .status == 0;
    };
    if (!QTest::qWaitFor(answers, kPatienceMs))
        qFatal("prometheus does not answer");
}

} // namespace tidemark::test
