// How much of its disk a recording may take.
#pragma once

#include "model/core/units.h"

namespace tidemark {

struct DiskRoom {
    Bytes capacity = 0;
    Bytes free = 0;

    /// What is left for everything else on the disk.
    Bytes reserve() const;
    bool isUsedUp() const { return free <= reserve(); }
    /// The size at which a file that has `size` now must be thinned, so that there is room for that: thinning can
    /// write all of it again. Empty if others have taken that room already.
    std::optional<Bytes> limitFor(Bytes size) const;
};

/// Of the file system that holds this open file. Empty if that has no size.
std::optional<DiskRoom> diskRoomOf(int descriptor);

} // namespace tidemark
