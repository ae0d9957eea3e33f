package org.backplane.nvidia.cuda;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.spi.Addresses;
import org.backplane.nvidia.ExecutableGraph;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.GraphNode;
import org.backplane.spi.Hold;
import org.backplane.spi.Owner;
import org.jspecify.annotations.Nullable;

/** The checked graph: one that was made or captured, or the one inside a child node. */
final class CheckedGraph implements Graph {
    private static final int EDGE_BYTES = 8;

    /** A function that fills in nodes, or with no array counts them. */
    private interface Listing {
        int call(long @Nullable [] nodes, long[] count);
    }

    /** A function that adds a node after others. */
    private interface Addition {
        int call(long[] node, long @Nullable [] after, long count);
    }

    private final GraphTree tree;
    private final PrimaryContext context;
    private final GraphBinding cuda;
    private final Owner children;
    private final long handle;
    private final boolean root;

    private CheckedGraph(GraphTree tree, Owner children, long handle, boolean root) {
        this.tree = tree;
        this.context = tree.context();
        this.cuda = context.driver().graphs();
        this.children = children;
        this.handle = handle;
        this.root = root;
    }

    static CheckedGraph root(GraphTree tree, Owner children, long handle) {
        return new CheckedGraph(tree, children, handle, true);
    }

    @Override
    public Device device() {
        return tree.device();
    }

    @Override
    public GraphNode addCopy(Buffer from, Buffer to, GraphNode... after) {
        GraphBinding.CUDA_MEMCPY3D copy = copy(from, to);
        return add(
                "cuGraphAddMemcpyNode",
                after,
                (node, first, count) -> cuda.cuGraphAddMemcpyNode(node, handle, first, count, copy, context.handle()));
    }

    @Override
    public GraphNode addFill(Buffer buffer, byte value, GraphNode... after) {
        GraphBinding.CUDA_MEMSET_NODE_PARAMS fill = fill(buffer, value);
        return add(
                "cuGraphAddMemsetNode",
                after,
                (node, first, count) -> cuda.cuGraphAddMemsetNode(node, handle, first, count, fill, context.handle()));
    }

    @Override
    public GraphNode addChild(Graph child, GraphNode... after) {
        try (Hold<CheckedGraph> hold = Hold.on(child, CheckedGraph.class)) {
            CheckedGraph other = hold.get();
            if (!other.device().equals(device())) {
                throw new IllegalArgumentException("the child belongs to %s, and cannot be used on %s: make one on %2$s"
                        .formatted(other.device(), device()));
            }
            // Through a clone, so that no thread ever holds the locks of two graphs.
            long clone = other.tree.locked(
                    () -> other.context.create("cuGraphClone", made -> cuda.cuGraphClone(made, other.handle)));
            try {
                tree.uses().addAll(other.tree.uses());
                return add(
                        "cuGraphAddChildGraphNode",
                        after,
                        (node, first, count) -> cuda.cuGraphAddChildGraphNode(node, handle, first, count, clone));
            } finally {
                context.callBlocking("cuGraphDestroy", () -> cuda.cuGraphDestroy(clone));
            }
        }
    }

    private GraphNode add(String function, GraphNode[] after, Addition addition) {
        return tree.locked(() -> {
            long[] first = Arrays.stream(after)
                    .mapToLong(node -> tree.handle(handle, node))
                    .distinct()
                    .toArray();
            long[] node = new long[1];
            context.check(function, addition.call(node, first.length == 0 ? null : first, first.length));
            return tree.name(handle, node[0]);
        });
    }

    @Override
    public void updateCopy(GraphNode node, Buffer from, Buffer to) {
        GraphBinding.CUDA_MEMCPY3D copy = copy(from, to);
        context.check(
                "cuGraphMemcpyNodeSetParams",
                tree.locked(() -> cuda.cuGraphMemcpyNodeSetParams(handleOf(node, GraphNode.Kind.COPY), copy)));
    }

    @Override
    public void updateFill(GraphNode node, Buffer buffer, byte value) {
        GraphBinding.CUDA_MEMSET_NODE_PARAMS fill = fill(buffer, value);
        context.check(
                "cuGraphMemsetNodeSetParams",
                tree.locked(() -> cuda.cuGraphMemsetNodeSetParams(handleOf(node, GraphNode.Kind.FILL), fill)));
    }

    private GraphBinding.CUDA_MEMCPY3D copy(Buffer from, Buffer to) {
        long bytes = sizeOf(from);
        long source = Addresses.of(from, bytes, device(), tree.uses());
        long target = Addresses.of(to, bytes, device(), tree.uses());
        Addresses.requireApart(source, target, bytes);
        return GraphBinding.CUDA_MEMCPY3D.ofBytes(source, target, bytes);
    }

    private GraphBinding.CUDA_MEMSET_NODE_PARAMS fill(Buffer buffer, byte value) {
        long bytes = sizeOf(buffer);
        return GraphBinding.CUDA_MEMSET_NODE_PARAMS.ofBytes(
                Addresses.of(buffer, bytes, device(), tree.uses()), value, bytes);
    }

    private static long sizeOf(Buffer buffer) {
        if (buffer.byteSize() == 0) {
            throw new IllegalArgumentException("the driver has no node for an empty buffer: leave it out of the graph");
        }
        return buffer.byteSize();
    }

    private long handleOf(GraphNode node, GraphNode.Kind kind) {
        long found = tree.handle(handle, node);
        if (node.kind() != kind) {
            throw new IllegalArgumentException("the node is of kind " + node.kind() + ": pass one of kind " + kind);
        }
        return found;
    }

    @Override
    public List<GraphNode> nodes() {
        return list("cuGraphGetNodes", (nodes, count) -> cuda.cuGraphGetNodes(handle, nodes, count));
    }

    @Override
    public List<GraphNode> roots() {
        return list("cuGraphGetRootNodes", (nodes, count) -> cuda.cuGraphGetRootNodes(handle, nodes, count));
    }

    @Override
    public List<GraphNode> dependents(GraphNode node) {
        return list("cuGraphNodeGetDependentNodes", (nodes, count) -> {
            long from = tree.handle(handle, node);
            if (!cuda.hasEdgeData()) {
                return cuda.cuGraphNodeGetDependentNodes(from, nodes, count);
            }
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment edges =
                        nodes == null ? MemorySegment.NULL : arena.allocate((long) nodes.length * EDGE_BYTES);
                return cuda.cuGraphNodeGetDependentNodesWithEdges(from, nodes, edges, count);
            }
        });
    }

    private List<GraphNode> list(String function, Listing listing) {
        return tree.locked(() -> {
            long[] count = new long[1];
            context.check(function, listing.call(null, count));
            long[] nodes = new long[Math.toIntExact(count[0])];
            if (nodes.length > 0) {
                context.check(function, listing.call(nodes, count));
            }
            return LongStream.of(nodes)
                    .mapToObj(node -> tree.name(handle, node))
                    .toList();
        });
    }

    @Override
    public Graph child(GraphNode node) {
        long child = tree.locked(() -> context.create(
                "cuGraphChildGraphNodeGetGraph",
                graph -> cuda.cuGraphChildGraphNodeGetGraph(handleOf(node, GraphNode.Kind.CHILD), graph)));
        return children.own(Graph.class, own -> new CheckedGraph(tree, own, child, false));
    }

    @Override
    public ExecutableGraph instantiate() {
        return tree.generation().own(ExecutableGraph.class, self -> {
            long executable = tree.locked(() ->
                    context.create("cuGraphInstantiate", made -> cuda.cuGraphInstantiateWithFlags(made, handle, 0)));
            return new InstantiatedGraph(context, device(), executable, tree.uses(), self);
        });
    }

    @Override
    public void unsafeEdit(List<? extends AutoCloseable> uses, LongConsumer edit) {
        for (AutoCloseable each : uses) {
            try (Hold<Object> hold = Hold.on(each, Object.class)) {
                tree.uses().add(hold);
            }
        }
        tree.locked(() -> {
            edit.accept(handle);
            return true;
        });
    }

    @Override
    public void close() {
        if (root) {
            try {
                context.callBlocking("cuGraphDestroy", () -> cuda.cuGraphDestroy(handle));
            } finally {
                tree.uses().close();
            }
        }
    }
}
