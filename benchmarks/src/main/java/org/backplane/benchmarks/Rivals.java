package org.backplane.benchmarks;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import jnr.ffi.LibraryLoader;
import jnr.ffi.LibraryOption;

/** The other ways to call {@code add}, each in its fastest usual form. A fork loads only the one that it measures. */
@SuppressWarnings("restricted")
public final class Rivals {

    private Rivals() {}

    private static MethodHandle downcall(Arena arena, Linker.Option... options) {
        return Linker.nativeLinker()
                .downcallHandle(
                        SymbolLookup.libraryLookup(Adders.LIBRARY, arena)
                                .find("add")
                                .orElseThrow(),
                        FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT),
                        options);
    }

    /** A constant handle to a library that can never be unloaded. */
    static final class RawFfm {
        static final MethodHandle ADD = downcall(Arena.global());
        static final MethodHandle ADD_LEAF = downcall(Arena.global(), Linker.Option.critical(false));

        private RawFfm() {}
    }

    /** The JDK's own way to make unloading safe. */
    static final class SharedArenaFfm {
        private static final Arena ARENA = Arena.ofShared();
        static final MethodHandle ADD = downcall(ARENA);

        private SharedArenaFfm() {}
    }

    static final class Jni {
        static {
            System.load(Adders.LIBRARY.toString());
        }

        private Jni() {}

        static native int add(int a, int b);
    }

    /** JNA's direct mapping. */
    static final class Jna {
        static {
            com.sun.jna.Native.register(Jna.class, Adders.LIBRARY.toString());
        }

        private Jna() {}

        static native int add(int a, int b);
    }

    /** JNR without saving {@code errno}, which the others do not save either. */
    public interface Jnr {
        Jnr INSTANCE = LibraryLoader.create(Jnr.class)
                .option(LibraryOption.IgnoreError, true)
                .load(Adders.LIBRARY.toString());

        int add(int a, int b);
    }
}
