package org.backplane.nvidia.cuda;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.backplane.device.Device;
import org.backplane.device.spi.Holds;
import org.backplane.nvidia.GraphNode;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** The state that a graph shares with its child graphs: a lock, the names of the nodes, and holds on their buffers. */
final class GraphTree {
    private record Place(long graph, long node) {}

    private static final AtomicLong IDS = new AtomicLong();

    private final Owner generation;
    private final PrimaryContext context;
    private final Device device;
    private final Holds uses;
    private final Map<Long, GraphNode> nodes = new HashMap<>();
    private final Map<GraphNode, Place> places = new HashMap<>();

    GraphTree(Owner generation, PrimaryContext context, Device device, Holds uses) {
        this.generation = generation;
        this.context = context;
        this.device = device;
        this.uses = uses;
    }

    Owner generation() {
        return generation;
    }

    PrimaryContext context() {
        return context;
    }

    Device device() {
        return device;
    }

    Holds uses() {
        return uses;
    }

    /** Runs calls on these graphs, which the driver does not lock, with their context current. */
    <T extends @Nullable Object> T locked(Supplier<T> calls) {
        return context.blocking(() -> {
            synchronized (this) {
                return calls.get();
            }
        });
    }

    /** Returns the value that callers know a node by. The lock must be held. */
    GraphNode name(long graph, long node) {
        return nodes.computeIfAbsent(node, _ -> {
            GraphNode name = new GraphNode(IDS.incrementAndGet(), kindOf(node));
            places.put(name, new Place(graph, node));
            return name;
        });
    }

    private GraphNode.Kind kindOf(long node) {
        int[] type = new int[1];
        context.check("cuGraphNodeGetType", context.driver().graphs().cuGraphNodeGetType(node, type));
        return switch (type[0]) {
            case GraphBinding.CU_GRAPH_NODE_TYPE_KERNEL -> GraphNode.Kind.KERNEL;
            case GraphBinding.CU_GRAPH_NODE_TYPE_MEMCPY -> GraphNode.Kind.COPY;
            case GraphBinding.CU_GRAPH_NODE_TYPE_MEMSET -> GraphNode.Kind.FILL;
            case GraphBinding.CU_GRAPH_NODE_TYPE_GRAPH -> GraphNode.Kind.CHILD;
            default -> GraphNode.Kind.OTHER;
        };
    }

    /** Returns the driver's handle of a caller's node. The lock must be held. */
    long handle(long graph, GraphNode node) {
        Place place = places.get(requireNonNull(node, "node"));
        if (place == null || place.graph() != graph) {
            throw new IllegalArgumentException(node + " is not a node of this graph: use one that this graph returned");
        }
        return place.node();
    }
}
