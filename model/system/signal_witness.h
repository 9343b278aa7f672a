// Tells a signal that was sent to the recorder alone from one that its whole process group or service got.
//
// The kernel does not say which it was. So a tiny second process waits in the same group: if it has the signal too,
// then so has the target, which must not get it twice.
#pragma once

#include "model/system/descriptor.h"
#include "model/system/launch.h"
#include "model/system/proc.h"

namespace tidemark {

class SignalWitness {
public:
    SignalWitness();
    ~SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;

    /// Takes some milliseconds to say no.
    bool alsoGot(const Signal& signal);

private:
    int m_pid = -1;
    Descriptor m_line;
    Signal m_lastShared;
    Time m_lastSharedAt{};
};

/// It is our child, but no part of the tree.
bool isSignalWitness(const ProcStat& stat);

} // namespace tidemark
