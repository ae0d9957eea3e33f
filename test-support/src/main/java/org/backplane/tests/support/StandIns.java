package org.backplane.tests.support;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;

/** Reads the counters that a stand-in exports for its tests. */
public final class StandIns {
    private StandIns() {}

    /** Calls {@code int function(void)} in a library, which is named by its path or its soname and stays loaded. */
    @SuppressWarnings("restricted")
    public static int call(String library, String function) {
        MemorySegment address = SymbolLookup.libraryLookup(library, Arena.global())
                .find(function)
                .orElseThrow();
        try {
            return (int) Linker.nativeLinker()
                    .downcallHandle(address, FunctionDescriptor.of(JAVA_INT))
                    .invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
