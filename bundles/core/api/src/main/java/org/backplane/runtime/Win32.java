package org.backplane.runtime;

import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Unsafe: the libraries of Windows itself, for the loader and the engine's adapter. On x86-64 every integer and pointer
 * takes one 64-bit slot, so one signature for each number of arguments serves all their functions. It is not for hot paths.
 */
public enum Win32 {
    KERNEL32("kernel32.dll"),
    ADVAPI32("advapi32.dll"),
    NTDLL("ntdll.dll"),
    C_RUNTIME("ucrtbase.dll");

    /** In characters, with the NUL. */
    public static final int LONGEST_PATH = 1 << 15;

    // libloaderapi.h: GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS and _UNCHANGED_REFCOUNT
    private static final int BY_ADDRESS_UNCOUNTED = 4 | 2;

    // winbase.h: FORMAT_MESSAGE_FROM_SYSTEM and _IGNORE_INSERTS
    private static final int SYSTEM_MESSAGE = 0x1000 | 0x200;
    private static final int LONGEST_MESSAGE = 1024;

    private static final Map<String, MemorySegment> FUNCTIONS = new ConcurrentHashMap<>();
    private static final Map<Integer, MethodHandle> BY_ARITY = new ConcurrentHashMap<>();

    private final String file;

    Win32(String file) {
        this.file = file;
    }

    /**
     * How a call has ended.
     *
     * @param pointer the result, if that has 64 bits
     * @param error what {@code GetLastError} was on return
     */
    public record Result(long pointer, int error) {
        /** Returns a result that has 32 bits, such as a {@code BOOL} or a {@code DWORD}. The other half is undefined. */
        public int number() {
            return (int) pointer;
        }

        public boolean isTrue() {
            return number() != 0;
        }

        /** Returns the system's text for the error, and its number. */
        public String errorText() {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment text = arena.allocate(JAVA_CHAR, LONGEST_MESSAGE);
                KERNEL32.call("FormatMessageW", SYSTEM_MESSAGE, 0, error, 0, text, LONGEST_MESSAGE - 1, 0);
                return (text.getString(0, UTF_16LE).strip().replace("%1", "It") + " (error " + error + ")").strip();
            }
        }
    }

    /** Calls a function. An argument is a whole number, a native segment, or a string, which is passed in UTF-16. */
    public Result call(String function, Object... arguments) {
        MemorySegment address = FUNCTIONS.computeIfAbsent(function, this::find);
        MethodHandle handle = BY_ARITY.computeIfAbsent(arguments.length, Win32::downcall);
        try (Arena arena = Arena.ofConfined()) {
            long[] words = new long[arguments.length];
            Arrays.setAll(words, index -> switch (arguments[index]) {
                case String text -> arena.allocateFrom(text, UTF_16LE).address();
                case MemorySegment memory -> memory.address();
                case Object number -> ((Number) number).longValue();
            });
            StructLayout layout = Linker.Option.captureStateLayout();
            MemorySegment state = arena.allocate(layout);
            long result = (long) handle.invokeExact(address, state, words);
            return new Result(
                    result,
                    state.get(JAVA_INT, layout.byteOffset(MemoryLayout.PathElement.groupElement("GetLastError"))));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Every JVM has these libraries loaded, so the bare name searches no folder. */
    @SuppressWarnings("restricted")
    private MemorySegment find(String function) {
        return SymbolLookup.libraryLookup(file, Arena.global()).find(function).orElseThrow();
    }

    @SuppressWarnings("restricted")
    private static MethodHandle downcall(int arity) {
        MemoryLayout[] parameters = new MemoryLayout[arity];
        Arrays.fill(parameters, JAVA_LONG);
        return Linker.nativeLinker()
                .downcallHandle(
                        FunctionDescriptor.of(JAVA_LONG, parameters), Linker.Option.captureCallState("GetLastError"))
                .asSpreader(long[].class, arity);
    }

    /** Returns the handle of the loaded module that an address lies in, or 0. It holds no reference. */
    public static long moduleAt(long address) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment module = arena.allocate(JAVA_LONG);
            KERNEL32.call("GetModuleHandleExW", BY_ADDRESS_UNCOUNTED, address, module);
            return module.get(JAVA_LONG, 0);
        }
    }

    /** Returns the path that a module was loaded by, unless it has been unloaded. */
    public static Optional<Path> fileOf(long module) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(JAVA_CHAR, LONGEST_PATH);
            return KERNEL32.call("GetModuleFileNameW", module, name, LONGEST_PATH)
                            .isTrue()
                    ? Optional.of(Path.of(name.getString(0, UTF_16LE)))
                    : Optional.empty();
        }
    }
}
