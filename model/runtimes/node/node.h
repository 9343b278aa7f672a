// Node.js 18 to 26, read from outside. A program that we launch also gets a script that starts V8's sampler.
#pragma once

#include "model/runtimes/node/layout.h"
#include "model/runtimes/runtime.h"

namespace tidemark::node {

std::unique_ptr<Runtime> open(const Target& target);
/// For a process whose constants do not come from its files.
std::unique_ptr<Runtime> openWith(std::shared_ptr<const ProcessImage> image, std::function<Constants()> constants);

void prepareLaunch(std::map<std::string, std::string>& environment, const std::vector<std::string>& command,
                   const std::string& mailbox);

void classFrame(SourceFrame& frame);

} // namespace tidemark::node
