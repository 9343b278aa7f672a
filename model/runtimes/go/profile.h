// Go's heap profile: a bucket for each stack and size of block, with counts of the samples that were taken and freed.
#pragma once

#include "model/runtimes/go/function_table.h"
#include "model/runtimes/go/profile_rates.h"

namespace tidemark::go {

class Profile {
public:
    /// The stack of a bucket, and what each of its live samples stands for.
    using Samples = std::unordered_map<Address, SampledBlock>;

    /// Adds a stack to the reading for each bucket that has live samples. `reached` counts those by bucket. Without it
    /// they are the runtime's own counts, which are one or two collections old.
    Samples addStacks(TargetMemory& memory, FunctionTable& functions, Address firstBucket, std::int64_t rate,
                      const std::unordered_map<Address, int>* reached, HeapReading& reading);

private:
    ProfileRates m_rates;
};

/// Adds the stack that stands for the goroutines which one go statement started, and returns their type.
ObjectType addGoroutineStacks(const SourceFrame& creator, Amount amount, HeapReading& reading);

} // namespace tidemark::go
