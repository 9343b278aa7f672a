// Tells a signal that was sent to the recorder alone from one that its whole process group or service got.
//
// The kernel does not say which it was. So a tiny second process waits in the same group: if it has the signal too,
// then so has the target, which must not get it twice.
#pragma once

#include "model/system/helper_process.h"
#include "model/system/launch.h"

namespace tidemark {

class SignalWitness {
public:
    SignalWitness();

    /// Takes some milliseconds to say no.
    bool alsoGot(const Signal& signal);

private:
    HelperProcess m_helper;
    Signal m_lastShared;
    Time m_lastSharedAt{};
};

} // namespace tidemark
