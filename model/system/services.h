// Sorts the running processes into services, and says what a person would call each.
#pragma once

#include "model/system/process_list.h"

namespace tidemark {

/// A process, with those below it that run the same program.
struct Service {
    RunningProcess root;
    int processes = 0;
    Bytes size = 0; ///< The root's RSS and the others' anonymous memory, so that their code counts once.
};

std::vector<Service> servicesAmong(std::vector<RunningProcess> processes);

struct TellingCommand {
    std::string name;    ///< "shop", for a script, a module or a jar; else the program.
    std::string command; ///< Without folders and the options of an interpreter: "java -jar orders.jar".
};

TellingCommand tellingPartOf(const std::string& command, const std::string& processName);

/// The kernel's name for a process, unless that is only what Node.js calls its first thread from version 24.
std::string programNameOf(const std::string& command, const std::string& processName);

/// From /proc/PID/cgroup: "shop.service" or "docker 3f2a1b9c0d4e". Empty in neither a unit nor a container.
std::string unitOf(std::string_view cgroups);

} // namespace tidemark
