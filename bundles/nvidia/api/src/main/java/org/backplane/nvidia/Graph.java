package org.backplane.nvidia;

import java.util.List;
import java.util.function.LongConsumer;
import org.backplane.api.LiveObject;
import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Work on one device with its dependencies, built once and launched many times. It is thread-safe.
 *
 * <p>A graph keeps every buffer and module that it has been given from being freed until it is closed, also one that an
 * update has replaced. Buffers are checked as a {@link Stream} checks them. A node of another graph is an
 * {@link IllegalArgumentException}.
 */
@LiveObject
@ProviderType
public interface Graph extends AutoCloseable {
    Device device();

    /** Adds a copy of a whole buffer to the start of another, which runs after the given nodes. */
    GraphNode addCopy(Buffer from, Buffer to, GraphNode... after);

    /** Adds setting every byte of a buffer. */
    GraphNode addFill(Buffer buffer, byte value, GraphNode... after);

    /** Adds a copy of another graph of the same device, as that is now. */
    GraphNode addChild(Graph child, GraphNode... after);

    /** Changes a copy node. Graphs that are instantiated already do not change. */
    void updateCopy(GraphNode node, Buffer from, Buffer to);

    /** Changes a fill node. Graphs that are instantiated already do not change. */
    void updateFill(GraphNode node, Buffer buffer, byte value);

    List<GraphNode> nodes();

    /** Returns the nodes that wait for no other. */
    List<GraphNode> roots();

    /** Returns the nodes that wait for this one directly. */
    List<GraphNode> dependents(GraphNode node);

    /** Returns the graph inside a child node. Changing it changes this graph, and it is closed with this graph. */
    Graph child(GraphNode node);

    /** Returns the graph as it is now in a form that can be launched, and that outlives it. */
    ExecutableGraph instantiate();

    /**
     * Unsafe: lets another library change the graph. The edit gets the {@code CUgraph}, and runs on a platform thread
     * with the device current and no other call on this graph under way. It must remove no node.
     *
     * @param uses the live objects that the new work uses, which the graph then keeps
     */
    void unsafeEdit(List<? extends AutoCloseable> uses, LongConsumer edit);

    @Override
    void close();
}
