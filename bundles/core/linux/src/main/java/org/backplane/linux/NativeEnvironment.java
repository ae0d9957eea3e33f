package org.backplane.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.backplane.runtime.Ffm;

/**
 * The environment as native code sees it.
 *
 * <p>{@code setenv} will not do in a JVM: it frees the table that another thread's {@code getenv} may be reading. So a
 * new table is built and published with one store, and the old one is never freed.
 */
final class NativeEnvironment {
    private NativeEnvironment() {}

    /** Sets those of the variables that are not set yet. */
    static synchronized void setDefaults(Map<String, String> variables) {
        if (variables.isEmpty()) {
            return;
        }
        MemorySegment environ = Ffm.unsafeStruct(environ(), ADDRESS.byteSize());
        MemorySegment old = environ.get(ADDRESS, 0);
        Map<String, String> missing = new LinkedHashMap<>(variables);
        List<MemorySegment> entries = new ArrayList<>();
        for (long index = 0; old.address() != 0; index++) {
            MemorySegment entry = Ffm.unsafeStruct(old, Long.MAX_VALUE).getAtIndex(ADDRESS, index);
            if (entry.address() == 0) {
                break;
            }
            entries.add(entry);
            missing.remove(Ffm.unsafeString(entry).split("=", 2)[0]);
        }
        if (missing.isEmpty()) {
            return;
        }
        missing.forEach((name, value) -> entries.add(Ffm.string(Arena.global(), name + "=" + value)));
        MemorySegment table = Arena.global().allocate(ADDRESS, entries.size() + 1L);
        for (int index = 0; index < entries.size(); index++) {
            table.setAtIndex(ADDRESS, index, entries.get(index));
        }
        VarHandle.releaseFence();
        environ.set(ADDRESS, 0, table);
    }

    /** Asks with RTLD_DEFAULT, since the program may have its own copy of the variable, which libc then uses. */
    private static MemorySegment environ() {
        MemorySegment dlsym =
                Linker.nativeLinker().defaultLookup().find("dlsym").orElseThrow();
        try (Arena arena = Arena.ofConfined()) {
            return (MemorySegment) Ffm.downcall(FunctionDescriptor.of(ADDRESS, JAVA_LONG, ADDRESS), false)
                    .invokeExact(dlsym, 0L, arena.allocateFrom("environ"));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }
}
