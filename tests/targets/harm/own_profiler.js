// Samples 4 MiB of its own allocations at 1 KiB, and says whether it got the thousands of samples that it asked for.
"use strict";

const session = new (require("inspector").Session)();
session.connect();
session.post("HeapProfiler.startSampling", { samplingInterval: 1024 });
const kept = Array.from({ length: 8192 }, () => new Array(64).fill(0));
session.post("HeapProfiler.stopSampling", (problem, answer) => {
    console.log(kept.length, !problem && answer.profile.samples.length > 1000);
});
