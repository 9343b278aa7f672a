#include "model/runtimes/jvm/flight.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/clock.h"

#include <fmt/format.h>
#include <random>
#include <unistd.h>

namespace tidemark::jvm {
namespace {

constexpr Bytes kLargestRecording = 64 * kMiB;
/// What a recording takes once it is parsed, for each of its bytes.
constexpr Bytes kCostOfARecordedByte = 32;
/// A flight recording ends by itself after this long, in case we are killed. Another takes over half way.
constexpr Time kFlightLength = 20min;
/// Its commands are unknown for a moment after the JVM has started.
constexpr int kMostTries = 8;
/// The JVM carries a command out even if we do not wait for it.
constexpr Time kPatienceToStop = 250ms;
constexpr const char* kFlightSettings = R"(<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0">
<event name="jdk.OldObjectSample"><setting name="enabled">true</setting><setting name="stackTrace">true</setting>
<setting name="cutoff">0 ns</setting></event>
<event name="jdk.ThreadStart"><setting name="enabled">true</setting><setting name="stackTrace">true</setting></event>
</configuration>
)";

} // namespace

Flight::Flight(int pid, const Commands& commands, Janitor& janitor)
    : m_commands(commands), m_folder(fmt::format("/tmp/tidemark-{}-{}-{:08x}", getpid(), pid, std::random_device()())) {
    // The JVM writes a dump for all to read, and one has its environment if it runs a recording of its own too.
    Descriptor folder = commands.files().createFolder(m_folder);
    if (!folder)
        throw Error("no folder can be made in its /tmp");
    m_removal = janitor.removeFolder(std::move(folder), baseName(m_folder));
}

Flight::~Flight() {
    stop(m_name);
}

void Flight::stop(const std::string& name) const try {
    CensusBudget brief({}, monotonicNow() + kPatienceToStop);
    if (!name.empty())
        m_commands.run("JFR.stop name=" + name, brief);
} catch (const std::exception&) {
    return; // It has ended, and its recording with it, or it will come to the command later.
}

bool Flight::keepRunning(CensusBudget& budget) {
    if (running() ? monotonicNow() - m_started < kFlightLength / 2 : m_tries >= kMostTries)
        return false;
    ++m_tries;
    m_started = monotonicNow();
    const std::string name = fmt::format("tidemark-{}-{}", getpid(), m_started / 1ms);
    const std::string settings = m_folder + "/settings.jfc";
    m_commands.files().create(settings, kFlightSettings);
    std::string answer;
    try {
        answer = m_commands.run(fmt::format("JFR.start name={} settings={} disk=false duration={}s filename=/dev/null",
                                            name, settings, kFlightLength / 1s),
                                budget);
    } catch (const Error& refusal) {
        answer = refusal.what(); // Some builds leave Flight Recorder out.
        stop(name);              // If only the answer was lost, it has started.
    }
    const bool started = answer.find("Started recording") != std::string::npos;
    stop(std::exchange(m_name, started ? name : ""));
    m_refusal = shortened(printable(answer), 300);
    m_tries = started ? 0 : m_tries;
    return true;
}

std::string Flight::dump(CensusBudget& budget) const {
    const std::string file = m_folder + "/dump.jfr";
    m_commands.run(fmt::format("JFR.dump name={} filename={} path-to-gc-roots=false", m_name, file), budget);
    const Descriptor written = m_commands.files().open(file, kLargestRecording);
    m_commands.files().remove(file);
    budget.take(kCostOfARecordedByte * std::max<Bytes>(0, lseek(written.number(), 0, SEEK_END)));
    return written.read();
}

} // namespace tidemark::jvm
