// The owner pass and the join, on graphs that are made of plain values.
#include "model/runtimes/graph/owner_pass.h"
#include "tests/support/testing.h"

#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace tidemark::test {

class OwnerPassTest : public QObject {
    Q_OBJECT

    /// Node n is at address 8 n.
    struct MadeGraph : Speller {
        MadeGraph(const std::vector<std::pair<Bytes, std::vector<Node>>>& nodes) {
            graph.types = {{"object"}};
            for (const auto& [size, targets] : nodes) {
                graph.setSize(graph.add(8 * Address(graph.end()), TypeId(1)), size);
                graph.edges.targets.insert(graph.edges.targets.end(), targets.begin(), targets.end());
                graph.edges.ends.push_back(graph.edges.targets.size());
            }
        }

        std::vector<Part> partsOf(Node node, const Owner& owner) override {
            std::vector<Part> parts;
            for (const auto& [held, name] : fields[node])
                parts.push_back({8 * Address(held), OwnerKind::Field, owner.name + "." + name});
            return parts;
        }
        std::optional<std::vector<Address>> referentsNow(Node node) override {
            return emptied.contains(node) ? std::optional(std::vector<Address>()) : std::nullopt;
        }
        std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override {
            return {nodes.size(), &owners::kLost};
        }

        /// In MiB, by owner and stack.
        QString sizes() {
            CensusBudget budget;
            QStringList rows;
            for (const auto& [key, count] : censusOf(graph, *this, budget).holdings)
                if (count.bytes >= kMiB)
                    rows << QString("%1%2 %3")
                                .arg(graph.names[key.owner].name.c_str(),
                                     key.stack == StackId::None ? "" : QString("@%1").arg(int(key.stack)))
                                .arg(count.bytes / kMiB);
            rows.sort();
            return rows.join(", ");
        }

        ObjectGraph graph;
        std::map<Node, std::map<Node, std::string>> fields;
        std::set<Node> emptied; ///< They refer to nothing when they are read again.
    };

    static bool reachable(const Edges& edges, Node target, Node without) {
        std::vector<Node> seen{1, 2};
        for (std::size_t i = 0; i < seen.size(); ++i)
            for (auto edge = edges.ends[seen[i] - 1]; edge < edges.ends[seen[i]] && seen[i] != without; ++edge)
                if (std::ranges::find(seen, edges.targets[edge]) == seen.end())
                    seen.push_back(edges.targets[edge]);
        return std::ranges::find(seen, target) != seen.end();
    }

private Q_SLOTS:
    void dominatorsMatchTheirDefinition() {
        std::mt19937 random(6); // NOLINT(bugprone-random-generator-seed)
        for (int round = 0; round < 300; ++round) {
            const Node nodes = 3 + random() % 22;
            Edges edges;
            for (Node node = 1; node <= nodes; ++node) {
                for (auto count = random() % 4; count > 0; --count)
                    edges.targets.push_back(3 + random() % (nodes - 2));
                edges.ends.push_back(edges.targets.size());
            }
            CensusBudget budget;
            const auto found = dominatorsOf(edges, std::array{std::vector<Node>{1, 2}}, budget);
            for (Node node = 3; node <= nodes; ++node) {
                QCOMPARE(found.parent[node] != Dominators::kUnreached, reachable(edges, node, 0));
                std::set<Node> above;
                for (auto step = found.parent[node]; step != 0 && step <= nodes; step = found.parent[step])
                    above.insert(step);
                for (Node other = 1; other <= nodes && reachable(edges, node, 0); ++other)
                    QCOMPARE(above.contains(other), other != node && !reachable(edges, node, other));
            }
        }
    }

    void aFieldIsAnOwnerOnlyIfNothingElseKeepsIt() {
        MadeGraph made({{16, {3, 4}}, {16, {4}}, {kMiB, {}}, {2 * kMiB, {}}, {4 * kMiB, {}}});
        made.graph.tiers = {{{{1, {"server"}}, {2, {"index"}}}}};
        made.fields[1] = {{3, "queue"}, {4, "rows"}};
        QCOMPARE(made.sizes(), "Lost 4, index together with server 2, server.queue 1");
    }

    void whoeverSharesABoxSharesWhatIsInIt() {
        // Both roots hold node 3, which holds node 4. The first root also points straight to that.
        MadeGraph made({{0, {3, 4}}, {0, {3}}, {16, {4}}, {kMiB, {}}});
        made.graph.tiers = {{{{1, {"producer"}}, {2, {"consumer"}}}}};
        QCOMPARE(made.sizes(), "consumer together with producer 1");
    }

    void anEdgeThatHasGoneCountsOnlyWhereNothingElseLeads() {
        // The cache's entry, node 3, was read while the address of node 4 was still its own value's.
        for (const bool heldByLocal : {true, false}) {
            MadeGraph made({{16, {3}}, {16, {heldByLocal ? 5U : 0U}}, {16, {4}}, {16, {5}}, {8 * kMiB, {}}});
            made.graph.tiers = {{{{1, {"cache"}}}}, {{{2, {"local"}}}}};
            made.emptied = {3};
            QCOMPARE(made.sizes(), heldByLocal ? "local 8" : "cache 8");
        }
    }

    void aLastingLocalIsNotTakenThroughItemsThatPointBackToIt() {
        for (const bool lasts : {true, false}) {
            MadeGraph made({{16, {3}}, {8 * kMiB, {}}, {kMiB, {2}}});
            made.graph.tiers = {{{{1, {"SESSIONS"}}}}, {{{.node = 2, .owner = {"server"}, .lasts = lasts}}}};
            QCOMPARE(made.sizes(), lasts ? "SESSIONS 1, server 8" : "SESSIONS 9");
        }
    }

    void whatAnOwnerReachesInTwoWaysGetsAPathOfNames() {
        // Nodes 2 and 3 are a registry and a closure, and both lead to node 4.
        MadeGraph made({{16, {2, 3}}, {16, {4}}, {16, {4}}, {16, {5}}, {8 * kMiB, {}}});
        made.graph.tiers = {{{{1, {"app"}}}}};
        made.fields = {{1, {{2, "extensions"}}}, {2, {{4, "audit"}}}, {4, {{5, "trail"}}}};
        QCOMPARE(made.sizes(), "app.extensions.audit.trail 8");
    }

    void aChainGoesThroughATypicalItem() {
        // Of twenty items, the last has a stale pointer to a stranger.
        std::vector<std::pair<Bytes, std::vector<Node>>> nodes{{16, {}}};
        for (Node item = 2; item <= 21; ++item) {
            nodes.front().second.push_back(item);
            nodes.push_back({64 * kKiB, item == 21 ? std::vector<Node>{22} : std::vector<Node>()});
        }
        MadeGraph made(nodes);
        made.graph.types.push_back({"stranger"});
        made.graph.setSize(made.graph.add(8 * Address(22), TypeId(2)), kKiB);
        made.graph.edges.ends.push_back(made.graph.edges.targets.size());
        made.graph.tiers = {{{{1, {"FILES"}}}}};
        CensusBudget budget;
        QCOMPARE(censusOf(made.graph, made, budget).chains.at(0).links, std::vector<std::string>{"object"});
    }

    void aChainDoesNotEndAtATrifleWhereTheBulkIsHeldTwice() {
        // The index has a tag, and two tables of the same items.
        std::vector<Node> items(20);
        std::iota(items.begin(), items.end(), 5);
        std::vector<std::pair<Bytes, std::vector<Node>>> nodes{{16, {2, 3, 4}}, {kKiB, {}}, {16, items}, {16, items}};
        nodes.resize(nodes.size() + items.size(), {64 * kKiB, {}});
        MadeGraph made(nodes);
        made.graph.tiers = {{{{1, {"INDEX"}}}}};
        CensusBudget budget;
        QVERIFY(censusOf(made.graph, made, budget).chains.empty());
    }

    void onlyAGlobalTakesALocalByWayOfItsTask() {
        for (const bool inGlobal : {true, false}) {
            MadeGraph made({{16, {2}}, {kMiB, {3}}, {8 * kMiB, {}}});
            made.graph.tiers = {{}, {}, {{{.node = 3, .owner = {"buffer"}, .within = 2}}}};
            made.graph.tiers[inGlobal ? 0 : 1].roots = {{1, {"tasks"}}};
            QCOMPARE(made.sizes(), inGlobal ? "tasks 9" : "buffer 8, tasks 1");
        }
    }

    void aStackGoesToTheOwnerOfTheObjectThatItsSampleLiesIn() {
        MadeGraph made({{16, {3, 4}}, {16, {5}}, {kMiB, {}}, {2 * kMiB, {}}, {4 * kMiB, {}}});
        made.graph.tiers = {{{{1, {"orders"}}, {2, {"audit"}}}}};
        for (const Node node : {3, 4, 5})
            made.graph.samples.emplace_back(
                node, SampledBlock{8 * Address(node), {made.graph.size(node), Amount::kOneBlock}, StackId(node)});
        QCOMPARE(made.sizes(), "audit@5 4, orders@3 1, orders@4 2");
    }

    void aSampleCountsOnlyIfItLastedThroughTheReading() {
        const LastingSamples lasting({{.address = 16, .stack = StackId(1)}, {.address = 32, .stack = StackId(2)}});
        QVERIFY(lasting.contains({.address = 16, .stack = StackId(1)}));
        QVERIFY(!lasting.contains({.address = 32, .stack = StackId(1)}));
        QVERIFY(!lasting.contains({.address = 48, .stack = StackId(1)}));
    }

    void samplesDivideACountAmongTheirStacks() {
        using Parts = std::map<int, Count>;
        const auto divided = [](std::int64_t a, std::int64_t b, double error) {
            const auto sample = [&](int stack, std::int64_t blocks) {
                const auto variance = std::int64_t(std::pow(error * 90 * double(blocks), 2) / 1024);
                return SampledBlock{.amount = {90 * blocks, blocks * Amount::kOneBlock, variance},
                                    .stack = StackId(stack)};
            };
            Parts parts;
            for (const Holding& part : divideAmongStacks({{}, {100'000, 1000}}, std::array{sample(1, a), sample(2, b)}))
                parts[int(part.key.stack)] = part.count;
            return parts;
        };
        QCOMPARE(divided(750, 250, 0), Parts({{1, {75'000, 750}}, {2, {25'000, 250}}}));
        QCOMPARE(divided(690, 230, 0.1), Parts({{1, {75'000, 750}}, {2, {25'000, 250}}}));
        // Most were allocated before the attach.
        QCOMPARE(divided(150, 50, 0.1), Parts({{0, {82'000, 820}}, {1, {13'500, 135}}, {2, {4500, 45}}}));
    }
};

TIDEMARK_SUITE(OwnerPassTest);

} // namespace tidemark::test

#include "owner_pass_test.moc"
