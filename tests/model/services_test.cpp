#include "model/system/services.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class ServicesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aServiceIsAProcessWithItsCopies() {
        const auto process = [](int pid, int parent, const char* name, bool copy, std::int64_t stack) {
            return RunningProcess{{.pid = pid,
                                   .name = name,
                                   .parentPid = parent,
                                   .forkedWithoutExec = copy,
                                   .startTicks = pid,
                                   .rss = 30 * kMiB,
                                   .stackAddress = stack},
                                  name,
                                  0,
                                  20 * kMiB};
        };
        const auto services =
            servicesAmong({process(1, 0, "systemd", false, 1), process(10, 1, "bash", false, 2),
                           process(11, 10, "gunicorn", false, 3), process(12, 11, "gunicorn: worke", true, 3),
                           process(13, 11, "gunicorn", true, 3), process(14, 13, "convert", false, 4),
                           process(20, 1, "daemon", true, 5)});
        QStringList listed;
        for (const auto& [root, count, size] : services)
            listed << QString("%1 %2 %3").arg(root.stat.pid).arg(count).arg(size / kMiB);
        QCOMPARE(listed, (QStringList{"1 1 30", "10 1 30", "11 3 70", "14 1 30", "20 1 30"}));
    }

    void theTellingPart_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* command, const char* expected) {
            QTest::newRow(expected) << command << expected;
        };
        row("/srv/venv/bin/python3 /srv/venv/bin/gunicorn -b 127.0.0.1:80 shop.wsgi:app",
            "shop | gunicorn -b 127.0.0.1:80 shop.wsgi:app");
        row("/usr/bin/java -Xmx2g -Dlog=x -cp /a.jar:/b.jar com.shop.Orders --port 1",
            "Orders | java com.shop.Orders --port 1");
        row("java -server -XX:+UseG1GC -jar /opt/orders.jar", "orders | java -jar orders.jar");
        row("node --max-old-space-size=512 -r dotenv/config /app/server.js", "server | node server.js");
        row("python3 -u -m celery -A tasks worker", "celery | python3 -m celery -A tasks worker");
        row("/usr/lib/postgresql/15/bin/postgres -D /var/lib/data", "postgres | postgres -D data");
        row("'nginx: master process /usr/sbin/nginx'", "nginx | nginx: master process nginx");
        row("python3 -c 'import time'", "python3 | python3 -c import time");
        row("python3 -X", "python3 | python3");
        row("", "kept | kept");
    }

    void theTellingPart() {
        QFETCH(QString, command);
        const TellingCommand telling = tellingPartOf(command.toStdString(), "kept");
        QTEST(QString::fromStdString(telling.name + " | " + telling.command), "expected");
    }

    void nodeGoesByItsProgramAndNotByItsFirstThread() {
        QCOMPARE(programNameOf("/opt/bin/node app.js", "MainThread"), "node");
        QCOMPARE(programNameOf("node app.js", "node-MainThread"), "node");
        QCOMPARE(programNameOf("", "MainThread"), "MainThread");
        QCOMPARE(programNameOf("python3 /usr/bin/gunicorn", "gunicorn"), "gunicorn");
    }

    void unitsAndContainers() {
        const std::string id = "3f2a1b9c0d4e" + std::string(52, 'a');
        QCOMPARE(unitOf("0::/system.slice/shop.service\n"), "shop.service");
        QCOMPARE(unitOf("0::/user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn-1.scope\n"), "");
        QCOMPARE(unitOf("0::/system.slice/docker-" + id + ".scope\n"), "docker 3f2a1b9c0d4e");
        QCOMPARE(unitOf("4:memory:/docker/" + id + "\n0::/system.slice/containerd.service\n"), "docker 3f2a1b9c0d4e");
        QCOMPARE(unitOf("0::/kubepods.slice/kubepods-burstable.slice/cri-containerd-" + id + ".scope\n"),
                 "kubernetes 3f2a1b9c0d4e");
    }
};

TIDEMARK_SUITE(ServicesTest);

} // namespace tidemark::test

#include "services_test.moc"
