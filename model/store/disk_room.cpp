#include "model/store/disk_room.h"

#include <algorithm>
#include <sys/statvfs.h>

namespace tidemark {
namespace {

constexpr Bytes kLargestReserve = 256 * kMiB;
constexpr int kReservesInADisk = 10;
/// A file passes its limit by one commit before it is thinned.
constexpr double kLargestOvershoot = 1.25;

} // namespace

Bytes DiskRoom::reserve() const {
    return std::min(kLargestReserve, capacity / kReservesInADisk);
}

std::optional<Bytes> DiskRoom::limitFor(Bytes size) const {
    // A third, where a half would just do, leaves room for the WAL of ordinary commits too.
    const Bytes limit = (size + free - reserve()) / 3;
    return limit >= kMiB && double(size) <= kLargestOvershoot * double(limit) ? std::optional(limit) : std::nullopt;
}

std::optional<DiskRoom> diskRoomOf(int descriptor) {
    struct statvfs disk{};
    if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0)
        return {};
    return DiskRoom{Bytes(disk.f_blocks * disk.f_frsize), Bytes(disk.f_bavail * disk.f_frsize)};
}

} // namespace tidemark
