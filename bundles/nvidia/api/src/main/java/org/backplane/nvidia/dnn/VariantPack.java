package org.backplane.nvidia.dnn;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.backplane.device.Buffer;
import org.backplane.device.PinnedBuffer;

/**
 * The buffers of one run of a plan.
 *
 * @param tensors a buffer for each tensor that is not virtual, by its unique id. One that is passed by value takes a
 *     {@link PinnedBuffer}.
 * @param workspace at least {@link Attributes#EXECUTION_PLAN_WORKSPACE_SIZE} bytes, which no other running work uses
 */
public record VariantPack(Map<Long, Buffer> tensors, Optional<Buffer> workspace) {
    public VariantPack {
        tensors = Map.copyOf(tensors);
        requireNonNull(workspace, "workspace");
    }

    /** Gives the buffers the ids 1, 2 and so on. */
    public static VariantPack of(Buffer... tensors) {
        Map<Long, Buffer> byId = new HashMap<>();
        for (int i = 0; i < tensors.length; i++) {
            byId.put(i + 1L, tensors[i]);
        }
        return new VariantPack(byId, Optional.empty());
    }

    public VariantPack withWorkspace(Buffer workspace) {
        return new VariantPack(tensors, Optional.of(workspace));
    }
}
