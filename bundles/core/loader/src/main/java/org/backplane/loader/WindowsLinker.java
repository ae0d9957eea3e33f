package org.backplane.loader;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.backplane.runtime.Win32.C_RUNTIME;
import static org.backplane.runtime.Win32.KERNEL32;

import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Win32;

/** {@code LoadLibraryExW} and its companions. Neither the working folder nor {@code PATH} is ever searched. */
final class WindowsLinker implements DynamicLinker {
    // libloaderapi.h. The default folders are the program's, the system's, and those given to AddDllDirectory.
    private static final int SEARCH_DLL_LOAD_DIR = 0x100;
    private static final int SEARCH_DEFAULT_DIRS = 0x1000;

    // winbase.h: SEM_FAILCRITICALERRORS and SEM_NOOPENFILEERRORBOX
    private static final int NO_DIALOGS = 0x1 | 0x8000;

    // winerror.h
    private static final int ERROR_ACCESS_DENIED = 5;
    private static final int ERROR_SHARING_VIOLATION = 32;
    private static final int ERROR_MOD_NOT_FOUND = 126;
    private static final int ERROR_PROC_NOT_FOUND = 127;
    private static final int ERROR_INVALID_ORDINAL = 182;
    private static final int ERROR_EXE_MACHINE_TYPE_MISMATCH = 216;
    private static final int ERROR_VIRUS_INFECTED = 225;
    private static final int ERROR_INVALID_IMAGE_HASH = 577;
    private static final int ERROR_NOACCESS = 998;
    private static final int ERROR_DLL_INIT_FAILED = 1114;
    private static final int ERROR_ACCESS_DISABLED_BY_POLICY = 1260;
    private static final int ERROR_SYSTEM_INTEGRITY_POLICY_VIOLATION = 4551;

    private static final int MAX_PATH = 260;
    private static final int FENV_SIZE = 8;

    WindowsLinker() {
        // Links these calls now. Linking may park a virtual thread, and the state that they save is the OS thread's.
        keepingThreadState("GetModuleHandleExW", 0, 0, 0);
        // Vendors' libraries load nvcuda.dll by its bare name, which would search the working folder. Any DLL directory
        // takes that folder's place, so one that the program has set can stay. The JDK's is searched first anyway.
        if (Win32.KERNEL32.call("GetDllDirectoryW", 0, 0).number() <= 1) {
            Win32.KERNEL32.call("SetDllDirectoryW", System.getProperty("java.home") + "\\bin");
        }
    }

    @Override
    public long open(String name) {
        boolean byPath = new File(name).isAbsolute();
        Win32.Result loaded = keepingThreadState(
                "LoadLibraryExW", exact(name), 0, SEARCH_DEFAULT_DIRS | (byPath ? SEARCH_DLL_LOAD_DIR : 0));
        if (loaded.pointer() == 0) {
            throw failure(name, byPath, loaded);
        }
        return loaded.pointer();
    }

    /** Windows adds {@code .dll} to a name that has no dot. */
    private static String exact(String name) {
        if (name.isEmpty() || name.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("a library's name cannot be empty or have a NUL character");
        }
        return new File(name).getName().contains(".") ? name.replace('/', '\\') : name.replace('/', '\\') + ".";
    }

    /** A DLL's entry point may change the rounding mode, and a failure must not wait for a click in a dialog. */
    private static Win32.Result keepingThreadState(String function, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment floatingPoint = arena.allocate(FENV_SIZE, Long.BYTES);
            MemorySegment errorMode = arena.allocate(JAVA_INT);
            C_RUNTIME.call("fegetenv", floatingPoint);
            KERNEL32.call("SetThreadErrorMode", NO_DIALOGS, errorMode);
            Win32.Result result = KERNEL32.call(function, arguments);
            KERNEL32.call("SetThreadErrorMode", errorMode.get(JAVA_INT, 0), 0);
            C_RUNTIME.call("fesetenv", floatingPoint);
            return result;
        }
    }

    private static BackendUnavailableException failure(String name, boolean byPath, Win32.Result result) {
        String message = "cannot load " + name + ": " + result.errorText();
        return switch (result.error()) {
            case ERROR_MOD_NOT_FOUND ->
                new BackendUnavailableException(
                        byPath ? Finding.Code.MISSING_DEPENDENCY : Finding.Code.NOT_FOUND,
                        message,
                        byPath ? "run backend:doctor on it, which names what is missing" : "give the DLL's path");
            case ERROR_PROC_NOT_FOUND, ERROR_INVALID_ORDINAL ->
                new BackendUnavailableException(
                        Finding.Code.UNDEFINED_SYMBOL,
                        message,
                        "update Windows, the Visual C++ runtime or the driver, one of which is too old for it");
            case ERROR_EXE_MACHINE_TYPE_MISMATCH ->
                new BackendUnavailableException(
                        Finding.Code.WRONG_PLATFORM, message, "install the build for 64-bit Windows on x86-64");
            case ERROR_ACCESS_DENIED,
                    ERROR_SHARING_VIOLATION,
                    ERROR_VIRUS_INFECTED,
                    ERROR_INVALID_IMAGE_HASH,
                    ERROR_ACCESS_DISABLED_BY_POLICY,
                    ERROR_SYSTEM_INTEGRITY_POLICY_VIOLATION ->
                new BackendUnavailableException(
                        Finding.Code.NOT_PERMITTED,
                        message,
                        "let this user read and run it, and check that no other program or policy holds it back");
            // Windows catches a fault in a DLL's entry point, and reports it as one of these.
            case ERROR_DLL_INIT_FAILED, ERROR_NOACCESS ->
                new BackendUnavailableException(
                        Finding.Code.CRASHES, message, "install another release; then run backend:reload");
            default ->
                new BackendUnavailableException(
                        Finding.Code.NOT_A_LIBRARY, message, "give the path of a 64-bit DLL, or install it again");
        };
    }

    /** Only the second form can be longer than {@code MAX_PATH}. */
    @Override
    public Stream<String> spellingsOf(Path real) {
        String plain = real.toString();
        String verbatim = plain.startsWith("\\\\") ? "\\\\?\\UNC" + plain.substring(1) : "\\\\?\\" + plain;
        return plain.length() < MAX_PATH ? Stream.of(plain, verbatim) : Stream.of(verbatim);
    }

    @Override
    public long attach(String name) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment module = arena.allocate(JAVA_LONG);
            KERNEL32.call("GetModuleHandleExW", 0, exact(name), module);
            return module.get(JAVA_LONG, 0);
        }
    }

    @Override
    public LoadedImage imageOf(long handle) {
        return MappedDll.at(handle);
    }

    @Override
    public long symbol(long handle, String name) {
        try (Arena arena = Arena.ofConfined()) {
            return KERNEL32.call("GetProcAddress", handle, Ffm.string(arena, name))
                    .pointer();
        }
    }

    /** Each import of a DLL names its library, and is bound to the loaded one of that name. */
    @Override
    public void makeGlobal(long handle, Path library) {}

    @Override
    public void close(long handle, Path library) {
        Win32.Result freed = keepingThreadState("FreeLibrary", handle);
        if (!freed.isTrue()) {
            throw new BackplaneException("cannot unload " + library + ": " + freed.errorText());
        }
    }
}
