package org.backplane.nvidia.cudnn;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.backplane.device.Buffer;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.VariantPack;

/** Checks a caller's buffers against a plan, and describes them to cuDNN. */
final class VariantPacks {
    /** What kernels with vector loads assume. */
    static final long ALIGNMENT = 16;

    /** Gives a buffer's address, after checking its device and size, and keeps it from being freed. */
    interface Use {
        long address(Buffer buffer, long bytes);
    }

    private VariantPacks() {}

    static RawDescriptor create(CudnnCalls calls, CheckedDescriptor plan, VariantPack pack, Use use) {
        Set<Long> ids =
                plan.tensors().stream().map(BufferRequirement::id).collect(Collectors.toCollection(TreeSet::new));
        if (!ids.equals(pack.tensors().keySet())) {
            throw new IllegalArgumentException("the plan needs buffers for the tensors %s, and the pack has %s"
                    .formatted(ids, new TreeSet<>(pack.tensors().keySet())));
        }
        Map<Long, Long> addresses = new TreeMap<>();
        for (BufferRequirement tensor : plan.tensors()) {
            Buffer buffer = requireNonNull(pack.tensors().get(tensor.id()));
            if (tensor.onHost() && !buffer.isPinned()) {
                throw new IllegalArgumentException(
                        "tensor " + tensor.id() + " is passed by value, so the host reads it: give it a PinnedBuffer");
            }
            addresses.put(
                    tensor.id(), address("tensor " + tensor.id(), buffer, tensor.bytes(), tensor.alignment(), use));
        }
        long workspace = workspace(plan.workspaceBytes(), pack, use);

        RawDescriptor described = RawDescriptor.create(calls, DescriptorType.VARIANT_PACK);
        try {
            described.set(Attributes.VARIANT_PACK_UNIQUE_IDS, List.copyOf(addresses.keySet()));
            described.set(Attributes.VARIANT_PACK_DATA_POINTERS, List.copyOf(addresses.values()));
            described.set(Attributes.VARIANT_PACK_WORKSPACE, List.of(workspace));
            described.finish();
            return described;
        } catch (RuntimeException e) {
            described.close();
            throw e;
        }
    }

    private static long workspace(long bytes, VariantPack pack, Use use) {
        if (bytes == 0) {
            return 0;
        }
        Buffer buffer = pack.workspace()
                .orElseThrow(() -> new IndexOutOfBoundsException(
                        "the plan needs a workspace of " + bytes + " bytes: add one with withWorkspace"));
        return address("the workspace", buffer, bytes, ALIGNMENT, use);
    }

    static long address(String what, Buffer buffer, long bytes, long alignment, Use use) {
        if (buffer.byteSize() < bytes) {
            throw new IndexOutOfBoundsException(
                    "%s needs %d bytes, and its buffer has only %d".formatted(what, bytes, buffer.byteSize()));
        }
        long address = use.address(buffer, bytes);
        if (address % alignment != 0) {
            throw new IllegalArgumentException(
                    "%s must start at a multiple of %d bytes: take its slice at such an offset"
                            .formatted(what, alignment));
        }
        return address;
    }
}
