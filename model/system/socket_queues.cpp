#include "model/system/socket_queues.h"

#include "model/system/descriptor.h"

#include <array>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <utility>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

namespace tidemark {
namespace {

using Queues = std::unordered_map<std::uint64_t, Bytes>;

/// Half-made and half-forgotten connections are many, and belong to no descriptor.
constexpr std::uint32_t kWantedStates = ~(1U << TCP_TIME_WAIT | 1U << TCP_SYN_RECV);

/// Zeroes where the bytes end early.
template <typename Record>
Record recordAt(std::string_view bytes) {
    Record record{};
    bytes.copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
}

std::string_view after(std::string_view bytes, std::size_t length) {
    return bytes.substr(std::min<std::size_t>(NLMSG_ALIGN(length), bytes.size()));
}

Bytes queuedIn(std::string_view attributes, int wanted) {
    for (nlattr each = recordAt<nlattr>(attributes); each.nla_len >= sizeof each; each = recordAt<nlattr>(attributes)) {
        if (each.nla_type == wanted) {
            const auto sizes =
                recordAt<std::array<std::uint32_t, SK_MEMINFO_WMEM_QUEUED + 1>>(after(attributes, sizeof each));
            // TCP counts what it has sent in both figures.
            return Bytes(sizes[SK_MEMINFO_RMEM_ALLOC]) +
                   std::max(sizes[SK_MEMINFO_WMEM_ALLOC], sizes[SK_MEMINFO_WMEM_QUEUED]);
        }
        attributes = after(attributes, each.nla_len);
    }
    return 0;
}

template <typename Request, typename Reply>
void addQueues(const Request& request, std::uint32_t Reply::* inode, int attribute, Queues& queues) {
    const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    const struct {
        nlmsghdr header;
        Request body;
    } message{{sizeof message, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP}, request};
    if (send(kernel.number(), &message, sizeof message, 0) < 0)
        return;
    std::string buffer(32 * kKiB, 0);
    for (ssize_t length = 0; (length = recv(kernel.number(), buffer.data(), buffer.size(), 0)) > 0;) {
        for (std::string_view rest(buffer.data(), length); !rest.empty();) {
            const auto header = recordAt<nlmsghdr>(rest);
            if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY || header.nlmsg_len < sizeof header)
                return; // The end, or a kernel without this family.
            const std::string_view body = after(rest.substr(0, header.nlmsg_len), sizeof header);
            queues[recordAt<Reply>(body).*inode] = queuedIn(after(body, sizeof(Reply)), attribute);
            rest = after(rest, header.nlmsg_len);
        }
    }
}

struct Table {
    std::uint8_t family = 0;
    std::uint8_t protocol = 0;
};
constexpr std::array kTables{Table{AF_UNIX}, Table{AF_INET, IPPROTO_TCP}, Table{AF_INET6, IPPROTO_TCP},
                             Table{AF_INET, IPPROTO_UDP}, Table{AF_INET6, IPPROTO_UDP}};

void addTable(Table table, Queues& queues) {
    if (table.family == AF_UNIX)
        addQueues(
            unix_diag_req{.sdiag_family = AF_UNIX, .udiag_states = kWantedStates, .udiag_show = UDIAG_SHOW_MEMINFO},
            &unix_diag_msg::udiag_ino, UNIX_DIAG_MEMINFO, queues);
    else
        addQueues(inet_diag_req_v2{.sdiag_family = table.family,
                                   .sdiag_protocol = table.protocol,
                                   .idiag_ext = 1 << (INET_DIAG_SKMEMINFO - 1),
                                   .idiag_states = kWantedStates},
                  &inet_diag_msg::idiag_inode, INET_DIAG_SKMEMINFO, queues);
}

} // namespace

Bytes SocketQueues::take(std::uint64_t inode) {
    while (!m_queues.contains(inode) && m_tablesRead < kTables.size())
        addTable(kTables.at(m_tablesRead++), m_queues);
    return std::exchange(m_queues[inode], 0);
}

} // namespace tidemark
