package org.backplane.module;

import java.util.Map;
import org.backplane.tensor.DeviceId;

/**
 * A device as DLPack names it.
 *
 * @param type a {@code DLDeviceType}: 1 is the CPU and 2 is CUDA
 */
public record TensorDevice(int type, int id) {
    public static final TensorDevice CPU = new TensorDevice(1, 0);

    /** The runtime keeps tables that both numbers index. */
    private static final int LARGEST = 65_535;

    /** The type of each backend's devices. DLPack has none for Ascend, whose frameworks use {@code kDLExtDev}. */
    private static final Map<String, Integer> TYPES = Map.of("host", 1, "cuda", 2, "ascend", 12);

    public TensorDevice {
        if (type < 0 || type > LARGEST || id < 0 || id > LARGEST) {
            throw new IllegalArgumentException(
                    "there is no device " + type + ":" + id + ": both numbers are from 0 to " + LARGEST);
        }
    }

    public static TensorDevice cuda(int id) {
        return new TensorDevice(2, id);
    }

    /**
     * Returns the same device as kernels name it. Every device of the backend {@code host} is {@link #CPU}.
     *
     * @throws IllegalArgumentException if DLPack has no type for its backend
     */
    public static TensorDevice of(DeviceId device) {
        Integer type = TYPES.get(device.backend());
        if (type == null) {
            throw new IllegalArgumentException(
                    "kernels have no name for " + device + ": use a device of host, cuda or ascend");
        }
        return device.isHost() ? CPU : new TensorDevice(type, device.index());
    }

    /**
     * Returns the same device as all families name it. Memory that the processor can read is {@link DeviceId#HOST}.
     *
     * @throws IllegalArgumentException if no backend has devices of its type
     */
    public DeviceId toDeviceId() {
        if (isHost()) {
            return DeviceId.HOST;
        }
        for (Map.Entry<String, Integer> known : TYPES.entrySet()) {
            if (known.getValue() == type) {
                return new DeviceId(known.getKey(), id);
            }
        }
        throw new IllegalArgumentException("no backend has devices of the DLPack type " + type);
    }

    /** Returns whether the processor can read its memory. */
    public boolean isHost() {
        // dlpack.h: kDLCPU, kDLCUDAHost, kDLROCMHost and kDLCUDAManaged
        return type == 1 || type == 3 || type == 11 || type == 13;
    }

    /** Returns whether a pointer to its memory is an address. That of OpenCL or Vulkan, say, is a handle. */
    boolean hasAddresses() {
        // dlpack.h: kDLCUDA, kDLROCM and kDLExtDev
        return isHost() || type == 2 || type == 10 || type == 12;
    }

    @Override
    public String toString() {
        return switch (type) {
            case 1 -> "cpu:" + id;
            case 2 -> "cuda:" + id;
            default -> type + ":" + id;
        };
    }
}
