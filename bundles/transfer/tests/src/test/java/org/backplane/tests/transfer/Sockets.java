package org.backplane.tests.transfer;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.runtime.Ffm;

/** What the kernel knows of this process's TCP sockets. */
final class Sockets {
    private static final MethodHandle GET_OPTION =
            Ffm.downcall(FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS), false);

    private static final MethodHandle GET_NAME =
            Ffm.downcall(FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS), false);

    // netinet/in.h, netinet/tcp.h and linux/tcp.h
    private static final int AF_INET = 2;
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_INFO = 11;
    private static final int TCP_LISTEN = 10;
    private static final int BYTES_ACKED_OFFSET = 120;
    private static final int BYTES_RECEIVED_OFFSET = 128;
    private static final int SOCKADDR_BYTES = 128;

    record Listener(InetAddress address, int port) {}

    private Sockets() {}

    /** It asks each socket, since the tables in {@code /proc/net} skip rows while other processes change them. */
    static List<Listener> listeners() throws Throwable {
        List<Listener> found = new ArrayList<>();
        for (Map.Entry<Integer, MemorySegment> socket : infos().entrySet()) {
            MemorySegment name = Arena.ofAuto().allocate(SOCKADDR_BYTES, Long.BYTES);
            if (socket.getValue().get(JAVA_BYTE, 0) == TCP_LISTEN
                    && (int) GET_NAME.invokeExact(function("getsockname"), (int) socket.getKey(), name, sizeOf(name))
                            == 0) {
                MemorySegment address = name.get(JAVA_SHORT, 0) == AF_INET ? name.asSlice(4, 4) : name.asSlice(8, 16);
                int port = Short.toUnsignedInt(name.get(JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN), 2));
                found.add(new Listener(InetAddress.getByAddress(address.toArray(JAVA_BYTE)), port));
            }
        }
        return found;
    }

    /** Returns how many bytes the open connections have carried. */
    static long bytesCarried() throws Throwable {
        return infos().values().stream()
                .mapToLong(info -> info.get(JAVA_LONG, BYTES_ACKED_OFFSET) + info.get(JAVA_LONG, BYTES_RECEIVED_OFFSET))
                .sum();
    }

    /** Returns the {@code tcp_info} of each descriptor that has one. */
    private static Map<Integer, MemorySegment> infos() throws Throwable {
        Map<Integer, MemorySegment> infos = new HashMap<>();
        MemorySegment getOption = function("getsockopt");
        try (DirectoryStream<Path> links = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path link : links) {
                int descriptor = Integer.parseInt(link.getFileName().toString());
                MemorySegment info = Arena.ofAuto().allocate(BYTES_RECEIVED_OFFSET + Long.BYTES, Long.BYTES);
                if ((int) GET_OPTION.invokeExact(getOption, descriptor, IPPROTO_TCP, TCP_INFO, info, sizeOf(info))
                        == 0) {
                    infos.put(descriptor, info);
                }
            }
        }
        return infos;
    }

    private static MemorySegment function(String name) {
        return Linker.nativeLinker().defaultLookup().find(name).orElseThrow();
    }

    private static MemorySegment sizeOf(MemorySegment buffer) {
        return Arena.ofAuto().allocateFrom(JAVA_INT, (int) buffer.byteSize());
    }
}
