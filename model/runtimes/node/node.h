// Node.js 18 and later: V8's pages from outside, and the rest from reporter.cjs in a program that we launch.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::node {

std::unique_ptr<Runtime> open(const Target& target);
void prepareLaunch(std::map<std::string, std::string>& environment, const std::vector<std::string>& command,
                   const std::string& mailbox);

void classFrame(SourceFrame& frame);

} // namespace tidemark::node
