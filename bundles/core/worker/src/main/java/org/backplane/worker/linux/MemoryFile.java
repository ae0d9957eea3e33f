package org.backplane.worker.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * An open file in memory that can never shrink, so that no access to a mapping of it can fault. It has no name: it ends
 * with its last descriptor and mapping, and only its owner's processes can reach it, through {@code /proc}.
 */
public record MemoryFile(int descriptor, long size) implements AutoCloseable {
    // linux/memfd.h, linux/fcntl.h and asm-generic/mman-common.h
    private static final int MFD_CLOEXEC_AND_SEALING = 0x3;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_GET_SEALS = 1034;
    private static final int F_SEAL_SHRINK = 0x2;
    private static final int F_SEAL_SEAL_SHRINK_GROW = 0x7;
    private static final int SEEK_END = 2;
    private static final int PROT_READ_WRITE = 0x3;
    private static final int MAP_SHARED = 0x1;

    /** Makes a file of zeros. */
    public static MemoryFile create(long size) throws IOException {
        MemoryFile file = new MemoryFile(Libc.open("memfd_create", "backplane", MFD_CLOEXEC_AND_SEALING), size);
        try {
            Libc.callInt("ftruncate", file.descriptor, size);
            Libc.callInt("fcntl", file.descriptor, F_ADD_SEALS, F_SEAL_SEAL_SHRINK_GROW);
            return file;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /**
     * Opens what another process says that it has, and trusts neither number.
     *
     * @throws IOException unless that is a sealed file of this size
     */
    public static MemoryFile open(long pid, int descriptor, long size) throws IOException {
        int flags = Libc.O_RDWR | Libc.O_NOCTTY | Libc.O_NONBLOCK | Libc.O_CLOEXEC;
        MemoryFile file = new MemoryFile(Libc.open("open", "/proc/" + pid + "/fd/" + descriptor, flags), size);
        try {
            if ((Libc.callInt("fcntl", file.descriptor, F_GET_SEALS) & F_SEAL_SHRINK) == 0) {
                throw new IOException("its shared memory could be shrunk");
            }
            if (Libc.callLong("lseek", file.descriptor, 0, SEEK_END) != size) {
                throw new IOException("its shared memory does not have " + size + " bytes");
            }
            return file;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Maps the whole file until the arena ends, which runs the action first. The mapping outlasts {@link #close}. */
    @SuppressWarnings("restricted")
    public MemorySegment map(Arena arena, Runnable beforeUnmapping) throws IOException {
        long address = Libc.callLong("mmap", 0, size, PROT_READ_WRITE, MAP_SHARED, descriptor, 0);
        return MemorySegment.ofAddress(address).reinterpret(size, arena, _ -> {
            beforeUnmapping.run();
            Libc.attempt("munmap", address, size);
        });
    }

    @Override
    public void close() {
        Libc.attempt("close", descriptor);
    }
}
