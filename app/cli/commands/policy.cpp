#include "app/cli/commands.h"
#include "app/cli/policy_options.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/formats/export/policy_report.h"

namespace tidemark {

int policyCommand(const Arguments& arguments) {
    Options options("policy", "FILE RULE... [OPTIONS]",
                    "Says when a restart policy would have fired in each generation of a run.");
    Policy policy;
    std::string role;
    bool json = false;
    declarePolicy(options, policy);
    options.text("--role", "ROLE", role, "Apply it to this role (default: those that restarted, or the whole tree)");
    options.flag("--json", json, "Print JSON");
    ReadingOptions reading;
    reading.declareImport(options);
    const std::string path = options.parse(arguments, 1, 1).front();
    requireSound(policy);
    if (!policy)
        throw Error("there is no rule to try", "Give --restart-on-growth or --restart-on-size.");

    const Run run = reading.open(path, {.inFull = true});
    if (run.dumps() > 0)
        throw Error(quote(path) + " has only the live heap of dumps, and a policy acts on resident memory",
                    "Give it a recording or a log.");
    const WhatIf result = whatIf(run, lanesOf(run, Sensitivity::Normal), policy, role);
    std::string text = result.summary + "\n";
    for (const std::string& warning : result.warnings)
        text += "Warning: " + warning + "\n";
    print(json ? policyJson(run, policy, result) : text + "\n" + textTable(policyRows(run, policy, result), "lrrrrrl"));
    return 0;
}

} // namespace tidemark
