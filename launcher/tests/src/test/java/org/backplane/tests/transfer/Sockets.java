package org.backplane.tests.transfer;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.runtime.Ffm;

/** What the kernel knows of this process's TCP sockets. */
final class Sockets {
    private static final MethodHandle GET_OPTION =
            Ffm.downcall(FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS), false);

    // netinet/in.h and linux/tcp.h
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_INFO = 11;
    private static final int BYTES_ACKED_OFFSET = 120;
    private static final int BYTES_RECEIVED_OFFSET = 128;
    private static final String LISTENING = "0A";

    /** 127.0.0.1 and ::1, as {@code /proc/net} writes them. */
    static final List<String> LOOPBACK = List.of("0100007F", "00000000000000000000000001000000");

    private Sockets() {}

    /** Returns the address and port of each listener. */
    static List<String> listeners() throws IOException {
        Collection<String> own = descriptors().values();
        List<String> found = new ArrayList<>();
        for (Path table : List.of(Path.of("/proc/self/net/tcp"), Path.of("/proc/self/net/tcp6"))) {
            for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
                String[] column = line.strip().split("\\s+", -1);
                if (column[3].equals(LISTENING) && own.contains("socket:[" + column[9] + "]")) {
                    found.add(column[1]);
                }
            }
        }
        return found;
    }

    /** Returns how many bytes the open connections have carried. */
    static long bytesCarried() throws Throwable {
        MemorySegment function =
                Linker.nativeLinker().defaultLookup().find("getsockopt").orElseThrow();
        long bytes = 0;
        try (Arena arena = Arena.ofConfined()) {
            for (int socket : descriptors().keySet()) {
                MemorySegment info = arena.allocate(BYTES_RECEIVED_OFFSET + Long.BYTES, Long.BYTES);
                MemorySegment size = arena.allocateFrom(JAVA_INT, (int) info.byteSize());
                if ((int) GET_OPTION.invokeExact(function, socket, IPPROTO_TCP, TCP_INFO, info, size) == 0) {
                    bytes += info.get(JAVA_LONG, BYTES_ACKED_OFFSET) + info.get(JAVA_LONG, BYTES_RECEIVED_OFFSET);
                }
            }
        }
        return bytes;
    }

    private static Map<Integer, String> descriptors() throws IOException {
        Map<Integer, String> open = new HashMap<>();
        try (DirectoryStream<Path> links = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path link : links) {
                try {
                    open.put(
                            Integer.valueOf(link.getFileName().toString()),
                            Files.readSymbolicLink(link).toString());
                } catch (NoSuchFileException closedMeanwhile) {
                    // Then it is no socket of interest.
                }
            }
        }
        return open;
    }
}
