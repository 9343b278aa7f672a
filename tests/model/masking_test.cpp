#include "model/core/masking.h"
#include "model/core/source.h"
#include "model/core/text.h"
#include "model/store/run_file.h"
#include "tests/model/made_run.h"
#include "tests/support/programs.h"

#include <random>

namespace tidemark::test {

class MaskingTest : public QObject {
    Q_OBJECT

    using Text = Masker::Text;

    static QString masked(const QString& text, Text kind) {
        return QString::fromStdString(Masker().masked(text.toStdString(), kind));
    }
    static QString exported(const QString& file) { return runTidemark({"export", file, "--format", "csv"}).out; }
    /// Each line of the table is a text with its secrets between « and ».
    static void check(Text kind, const char* table) {
        for (const QString& row : QString(table).split('\n', Qt::SkipEmptyParts)) {
            const QString marked = QString(row).replace("⏎", "\n");
            QString wanted;
            int count = 0;
            for (const QString& part : marked.split(u'»'))
                wanted += part.section(u'«', 0, 0) + (!part.contains(u'«')   ? ""
                                                      : kind == Text::Source ? "MASKED"
                                                                             : QString("MASKED-%1").arg(++count));
            QCOMPARE(masked(QString(marked).remove(u'«').remove(u'»'), kind), wanted);
            QCOMPARE(masked(wanted, kind), wanted);
        }
    }

private Q_SLOTS:
    void commandsLoseTheirSecrets() {
        check(
            Text::Command,
            "app --password=«hunter» --api-key «abc» --port 80\n"
            "env PGPASSWORD=«x» AWS_SECRET_ACCESS_KEY=«y/z» HOME=/root psql\n"
            "java -Dspring.datasource.password=«pw» -Djavax.net.ssl.keyStorePassword=«changeit» -jar a.jar\n"
            "app --db postgres://app:«p@ss/word»@db:5432/x redis://:«other»@cache\n"
            "app 'root:«pw»@tcp(db:3306)/shop'\n"
            "git clone https://«a1b2c3»@example.invalid/a.git\n"
            "curl -u ann:«pw» -H 'Authorization: «Bearer abc»' 'https://example.invalid/?user=a&token=«t0»&page=2'\n"
            "curl -sSu ann:«pw» -uann:«other» https://example.invalid\n"
            "twine upload -u ann -p «plain» dist/a.whl\n"
            "curl -u ann:«123456»\n"
            "smbclient //nas/share -U ann%«pw»\n"
            "sqlplus ann/«tiger9»@shop\n"
            "htpasswd -b users ann «hunter2»\n"
            "gh secret set DB_PASS --body «hunter2»\n"
            "redis-cli AUTH «plain»\n"
            "mysql -uroot -p«pw» shop\n"
            "redis-cli -a «pw» ping\n"
            "docker login -u ann -p «pw»\n"
            "redis-server --requirepass «pw» --port 1\n"
            "sh -c 'TOKEN=«abc» app --secret \"«two words»\" && echo done'\n"
            "app --config '{\"user\": \"ann\", \"password\": \"«a b»\"}'\n"
            "app 'host=db password=«pw» dbname=shop' 'Server=db;Pwd=«other»;Database=shop'\n"
            "app «ghp_16C7e42F292c6912E7710c838347Ae178B4a» «AKIAIOSFODNN7EXAMPLE» «d41d8cd98f00b204e9800998ecf8427e»\n"
            "app --id=«123e4567-e89b-12d3-a456-426614174000» «wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»\n"
            "app --conn 'DRIVER={ODBC Driver 18};UID=ann;PWD=«pw»' 'UID=ann;PWD=«other»' PWD=«third»\n"
            "app -encrypt «Zk3Jq9vT0mXw7LbN2cYp5A==»\n"
            "worker: it's busy --token «abc»\n");
        QCOMPARE(masked("app '--password=a b' 'c d'", Text::Command), "app --password=MASKED-1 'c d'");
    }

    void ordinaryCommandsStayAsTheyAre() {
        check(Text::Command,
              "/usr/bin/x86_64-linux-gnu-gcc-12 -O2 -D_FILE_OFFSET_BITS=64 -c src/http2_server_main.c\n"
              "java -XX:+UseShenandoahGC -XX:MaxRAMPercentage=75 -XX:G1HeapRegionSize=16m "
              "org.example.Http2ServerHandlerFactory\n"
              "gunicorn -w 4 -b 127.0.0.1:8000 auth:app --keyfile=/etc/tls.pem --password-file /run/pw\n"
              "python3 train.py --max-tokens 512 --tokenizer bert-base-uncased --no-auth data.csv\n"
              "/nix/store/0c1m8k2qv7x9z3b5n4h6j8l1p2r3s4t5-python3/bin/python3 /tmp/a1b2c3d4e5f6a7b8c9d0/app.py\n"
              "ssh -p 22 git@example.invalid && mkdir -p a && docker run -p 80:80 -u 1000:1000 image\n"
              "curl https://example.invalid:443/@scope/name ssh://git@example.invalid/a\n"
              "openssl req -new -key server.key -keyout k.pem\n"
              "redis-cli -u redis://cache:6379/0 && sudo -u app mkdir -p data\n"
              "app --partition-key user_id -o PasswordAuthentication=no && gcloud auth login\n"
              "sh -c 'PGPASSWORD=$DB_PASS psql'\n"
              "env PWD=/srv/app OLDPWD=/ app\n"
              "postgres: 15/main: ann shop [local] idle\n");
    }

    void equalSecretsStayEqualAndDifferentOnesApart() {
        Masker masker;
        const auto command = [&](const char* token) {
            return masker.masked(std::string("worker --token=") + token, Text::Command);
        };
        const std::string first = command("one");
        QVERIFY(command("two") != first);
        QCOMPARE(command("one"), first);
        QVERIFY(isMaskedAs("worker --token=three", first) && !isMaskedAs("walker --token=one", first));
        QVERIFY(!isMaskedAs("", ""));
        QCOMPARE(masked("app --token=MASKED-1 --password=new", Text::Command),
                 "app --token=MASKED-1 --password=MASKED-2");
        QCOMPARE(Masker(Masking::Off).masked("a --token=b", Text::Command), "a --token=b");
    }

    void onlyPlainKeysStay() {
        check(Text::Path, "app.STATE[\"tenants\"][\"acme\"].open_orders[\"byDate\"][…]\n"
                          "app.SESSIONS[\"«tok-4f9a8b7c»\"][\"cart\"]\n"
                          "app.USERS[\"«ann@example.invalid»\"][\"«ann.lee»\"][\"«hunter2»\"][\"«xKqPwzLm»\"]["
                          "\"«4111111111111111»\"]\n"
                          "app.TOKENS[\"«acme»\"]\n"
                          "app.CONFIG[\"db\"][\"«passwords»\"][\"«ann»\"]\n"
                          "bytes held by app.CACHE[\"«{\"a\":[\"b\"],\"c\":1}»\"]\n");
    }

    void onlyPlainLiteralsStay() {
        check(Text::Source,
              "cache[key] = rows.get(\"tenants\", 'x') + f\"order {i}\" * 20_000  # Don't keep 2 of these.\n"
              "password = \"«plain»\"  # «the old one»\n"
              "connect(\"db\", \"admin\", \"«hunter2»\", '«postgres://a:b@c/d»', `«a\\`1234»`)\n"
              "const pin = «4821», card = «4111111111111111»;\n"
              "API_KEY = (⏎    \"«plain»\"⏎)⏎name = \"plain\"\n"
              "// ask «ann@example.invalid», or use «s3cr3t!x»\n"
              "/* it was⏎ «Xy9z8w7v» once */ size = 1'000'000;\n"
              "text = \"\"\"host: db⏎«password: plain»⏎«c2VjcmV0IQ==»⏎\"\"\"⏎keep(4096)\n"
              "\"\"\"⏎keep(bytearray(1000000))\n"
              "fn first<'a>(rows: &'a [Row]) -> &'a Row {\n"
              "aes_key[] = {⏎«0xde», «17» };⏎size = 17;\n"
              "const secret = env.SECRET ||⏎'«plain»';⏎const c = {⏎password:⏎'«plain»' };\n"
              "const quotes = /['\"]/, apiKey = '«plain»', half = n / 2;\n"
              "smtp.login(\"«ann»\", \"«plain»\")⏎count(\"logins\")\n"
              "run([\"mysql\", \"-u\", \"ann\", \"-p«plain»\", \"shop\"]); system(\"redis-cli -a «plain»\")\n"
              "#define DB_PASSWORD \"«plain»\"\n"
              "#include <sys/mman.h>\n");
    }

    void randomTokensNeverStay() {
        std::mt19937 random(1);
        for (const std::string_view alphabet :
             {"0123456789abcdef", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "abcdefghijklmnopqrstuvwxyz0123456789",
              "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"}) {
            int inCommands = 0;
            for (int round = 0; round < 1000; ++round) {
                QString token;
                while (token.size() < 32)
                    token += alphabet[random() % alphabet.size()];
                QVERIFY(!masked("a[\"" + token + "\"]", Text::Path).contains(token));
                QVERIFY(!masked("f('" + token + "') # " + token, Text::Source).contains(token));
                inCommands += masked("app " + token, Text::Command).contains(token);
            }
            QVERIFY2(inCommands <= 10, qPrintable(QString::number(inCommands))); // By chance, a few read like names.
        }
    }

    void anyTextIsSafeToMask() {
        std::mt19937 random(2);
        const std::vector<std::string> pieces{
            "'",  "\"", "\"\"\"",  "`",     "\\",       " ",  "\n",  "=",   ":", "://",     "@", "/*",  "*/", "#", "-p",
            "-u", "-c", "--token", "mysql", "password", "a1", "[\"", "\"]", "&", "MASKED-", "7", "\xff"};
        for (int round = 0; round < 20'000; ++round) {
            std::string text;
            for (auto count = random() % 12; count > 0; --count)
                text += pieces[random() % pieces.size()];
            Masker().masked(text, Text::Command);
            Masker().masked(text, Text::Path);
            QCOMPARE(std::ranges::count(Masker().masked(text, Text::Source), '\n'), std::ranges::count(text, '\n'));
        }
    }

    void theRealSourceIsShownOnlyIfItIsWhatWasMasked() {
        const std::string content = "token = 'abc1'\nkeep(token)\n";
        const SourceExcerpt stored{"/a.py", 2, {"token = 'MASKED'", "keep(token)"}};
        QCOMPARE(unmaskedFrom(stored, content).value_or(stored).lines.front(), "token = 'abc1'");
        QVERIFY(!unmaskedFrom(stored, "\n" + content) && !unmaskedFrom(stored, ""));
    }

    void aCopyOfARunHoldsNoneAndReadsTheSame() {
        MadeRun made;
        const ProcessId id = made.process("app --token in-a-process", [](double t) { return t; });
        made.run.info.command = "app --token in-the-run";
        made.held(id, made.owned({"app.USERS[\"in.a.key\"]"}), [](double t) { return t; });
        made.run.events = {{.kind = event::kExec, .process = id, .text = "sh --token in-an-exec"},
                           {.kind = event::kSource, .text = excerptText("/a.py", 1, "token = 'in-the-source'")}};
        const QString original = scratch("original.tidemark");
        const QString copy = scratch("copy.tidemark");
        saveRun(original.toStdString(), made.run, Overwrite::No);
        copyRun(original.toStdString(), copy.toStdString(), Overwrite::No);
        for (const char* secret : {"in-a-process", "in-the-run", "in.a.key", "in-an-exec", "in-the-source"})
            QVERIFY2(readFile(original).contains(secret) && !readFile(copy).contains(secret), secret);
        QCOMPARE(querySql(copy, "SELECT name, max(bytes) >> 20 FROM samples WHERE dimension = 'owner'"),
                 "app.USERS[\"MASKED-4\"]|100");
        VERIFY_CONTAINS(exported(copy), "MASKED-4");
        QCOMPARE(exported(copy), exported(original));
    }

    void aCopyOfAReleasedFormatIsWhole() {
        for (const char* name : {"format-1.tidemark", "format-2.tidemark"}) {
            const QString original = writeFile(name, readFile(sourceFile(QString("tests/data/runs/") + name)));
            const QString copy = scratch("copy.tidemark");
            copyRun(original.toStdString(), copy.toStdString(), Overwrite::Yes);
            VERIFY_CONTAINS(exported(copy), ",rss,");
            QCOMPARE(exported(copy), exported(original));
            QCOMPARE(querySql(copy, "SELECT count(*) FROM events"), querySql(original, "SELECT count(*) FROM events"));
        }
    }

    void controlsOfDirectionAreEscaped() {
        for (const char16_t control :
             {0x061C, 0x200E, 0x200F, 0x202A, 0x202B, 0x202C, 0x202D, 0x202E, 0x2066, 0x2067, 0x2068, 0x2069})
            QCOMPARE(QString::fromStdString(printable(QString(QChar(control)).toStdString())),
                     QString("\\u%1").arg(int(control), 4, 16, QChar('0')));
        QCOMPARE(printable("שלום – مرحبا …"), "שלום – مرحبا …");
    }
};

TIDEMARK_SUITE(MaskingTest);

} // namespace tidemark::test

#include "masking_test.moc"
