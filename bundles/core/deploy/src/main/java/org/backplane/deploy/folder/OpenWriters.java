package org.backplane.deploy.folder;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Platform;

/**
 * Knows which files of a folder somebody has written to and not closed yet, whatever user or container that is. Java's
 * {@code WatchService} does not report a close, so this reads inotify(7). Where that is missing it knows of none.
 */
final class OpenWriters implements AutoCloseable {
    // sys/inotify.h
    private static final int IN_NONBLOCK_CLOEXEC = 0x800 | 0x80000;
    private static final int IN_MODIFY = 0x2;
    private static final int IN_CLOSE_WRITE = 0x8;
    private static final int IN_MOVED = 0x40 | 0x80;
    private static final int IN_DELETE = 0x200;

    // struct inotify_event: wd, mask, cookie, len, name
    private static final int MASK_FIELD = 4;
    private static final int LENGTH_FIELD = 12;
    private static final int NAME_FIELD = 16;

    private static final int BUFFER_BYTES = 16 << 10;

    private final MethodHandle addWatch = function("inotify_add_watch", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
    private final MethodHandle read = function("read", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG);
    private final MemorySegment buffer = Arena.ofAuto().allocate(BUFFER_BYTES, Long.BYTES);
    private final Path folder;
    private final Set<String> names = new HashSet<>();
    private final int descriptor;

    private OpenWriters(Path folder) throws Throwable {
        this.folder = folder;
        this.descriptor = (int) function("inotify_init1", JAVA_INT, JAVA_INT).invokeExact(IN_NONBLOCK_CLOEXEC);
    }

    static Optional<OpenWriters> of(Path folder) {
        try {
            return Platform.current().filter(Platform::isLinux).isEmpty()
                    ? Optional.empty()
                    : Optional.of(new OpenWriters(folder)).filter(made -> made.descriptor >= 0);
        } catch (IllegalCallerException nativeAccessDenied) {
            return Optional.empty();
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    private static MethodHandle function(String name, MemoryLayout result, MemoryLayout... parameters) {
        return Ffm.downcall(FunctionDescriptor.of(result, parameters), false)
                .bindTo(Linker.nativeLinker().defaultLookup().find(name).orElseThrow());
    }

    /** Takes in the events since the last call, and returns the names of the files that are being written. */
    Set<String> names() {
        try (Arena arena = Arena.ofConfined()) {
            // Each time, since the folder may have been made or replaced.
            int _ = (int) addWatch.invokeExact(
                    descriptor,
                    arena.allocateFrom(folder.toString()),
                    IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED | IN_DELETE);
            for (long bytes; (bytes = (long) read.invokeExact(descriptor, buffer, buffer.byteSize())) > 0; ) {
                for (long at = 0; at < bytes; at += NAME_FIELD + buffer.get(JAVA_INT, at + LENGTH_FIELD)) {
                    String name = buffer.get(JAVA_INT, at + LENGTH_FIELD) == 0 ? "" : buffer.getString(at + NAME_FIELD);
                    if ((buffer.get(JAVA_INT, at + MASK_FIELD) & IN_MODIFY) != 0) {
                        names.add(name);
                    } else {
                        names.remove(name);
                    }
                }
            }
            return names;
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    @Override
    public void close() {
        try {
            int _ = (int) function("close", JAVA_INT, JAVA_INT).invokeExact(descriptor);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }
}
