// The commands of `tidemark`. Each has a file of its own and a row in main.cpp, and returns the exit status.
#pragma once

#include "app/cli/options.h"

namespace tidemark {

int runCommand(const Arguments& arguments);
int attachCommand(const Arguments& arguments);
int reportCommand(const Arguments& arguments);
int plotCommand(const Arguments& arguments);
int groupsCommand(const Arguments& arguments);
int explainCommand(const Arguments& arguments);
int compareCommand(const Arguments& arguments);
int checkCommand(const Arguments& arguments);
int policyCommand(const Arguments& arguments);
int importCommand(const Arguments& arguments);
int exportCommand(const Arguments& arguments);
int markCommand(const Arguments& arguments);
int doctorCommand(const Arguments& arguments);
int serveCommand(const Arguments& arguments);

} // namespace tidemark
