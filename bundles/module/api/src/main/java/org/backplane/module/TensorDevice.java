package org.backplane.module;

/**
 * A device as DLPack names it.
 *
 * @param type a {@code DLDeviceType}: 1 is the CPU and 2 is CUDA
 */
public record TensorDevice(int type, int id) {
    public static final TensorDevice CPU = new TensorDevice(1, 0);

    /** The runtime keeps tables that both numbers index. */
    private static final int LARGEST = 65_535;

    public TensorDevice {
        if (type < 0 || type > LARGEST || id < 0 || id > LARGEST) {
            throw new IllegalArgumentException(
                    "there is no device " + type + ":" + id + ": both numbers are from 0 to " + LARGEST);
        }
    }

    public static TensorDevice cuda(int id) {
        return new TensorDevice(2, id);
    }

    /** Returns whether the processor can read its memory. */
    public boolean isHost() {
        // dlpack.h: kDLCPU, kDLCUDAHost, kDLROCMHost and kDLCUDAManaged
        return type == 1 || type == 3 || type == 11 || type == 13;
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
