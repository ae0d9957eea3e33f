package org.backplane.loader;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.Ffm;

/**
 * The functions of {@code dlfcn.h}. {@code SymbolLookup.libraryLookup} will not do: it binds lazily, which can end the
 * process at a later call, and it drops the text of {@code dlerror}.
 *
 * <p>That text belongs to the OS thread, so nothing here parks between a call and reading it.
 */
final class GlibcLinker implements DynamicLinker {
    // bits/dlfcn.h and dlfcn.h
    private static final int RTLD_NOW = 2;
    private static final int RTLD_NOLOAD = 4;
    private static final int RTLD_GLOBAL = 0x100;
    private static final int RTLD_DI_LINKMAP = 2;
    // sys/mman.h and errno.h
    private static final int MS_ASYNC = 1;
    private static final int ENOMEM = 12;
    // bits/fenv.h: fenv_t has 32 bytes on x86-64, and 8 on aarch64
    private static final int FENV_SIZE = 32;

    // struct link_map of link.h: l_addr, l_name, l_ld
    private static final long NAME_FIELD = 8;
    private static final long DYNAMIC_SECTION_FIELD = 16;

    // Dl_info of dlfcn.h: dli_fname, dli_fbase, dli_sname, dli_saddr
    private static final long INFO_SIZE = 32;
    private static final long BASE_FIELD = 8;

    /** How many earlier files of one path may be loaded at once. */
    private static final int MOST_SPELLINGS = 1000;

    /** The encoding in which this JVM passes file names to the system. */
    private static final Charset FILE_NAMES = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"), UTF_8);

    private final MethodHandle dlopen = function("dlopen", JAVA_LONG, ADDRESS, JAVA_INT);
    private final MethodHandle dlsym = function("dlsym", JAVA_LONG, JAVA_LONG, ADDRESS);
    private final MethodHandle dlinfo = function("dlinfo", JAVA_INT, JAVA_LONG, JAVA_INT, ADDRESS);
    private final MethodHandle dladdr = function("dladdr", JAVA_INT, JAVA_LONG, ADDRESS);
    private final MethodHandle dlclose = function("dlclose", JAVA_INT, JAVA_LONG);
    private final MethodHandle dlerror = function("dlerror", ADDRESS);
    private final MethodHandle fegetenv = function("fegetenv", JAVA_INT, ADDRESS);
    private final MethodHandle fesetenv = function("fesetenv", JAVA_INT, ADDRESS);
    private final MethodHandle msync = function(
            "msync",
            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT),
            Linker.Option.captureCallState("errno"));

    private record Image(GlibcLinker linker, MappedFile file) implements LoadedImage {
        @Override
        public Path path() {
            return file.path();
        }

        @Override
        public boolean isAt(Path other) {
            return file.isAt(other);
        }

        @Override
        public boolean isMapped() {
            return !linker.isVacant(file.page()) && file.isStillMapped();
        }
    }

    GlibcLinker() {
        // The JVM links code on first use, with dlsym calls of its own that would erase an error. So fail once now.
        try (Arena arena = Arena.ofConfined()) {
            restoreFloatingPoint(saveFloatingPoint(arena));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
        symbol(0, "backplane has no such symbol");
        lastError();
    }

    private static MethodHandle function(String name, MemoryLayout result, MemoryLayout... parameters) {
        return function(name, FunctionDescriptor.of(result, parameters));
    }

    @SuppressWarnings("restricted")
    private static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().find(name).orElseThrow(), type, options);
    }

    @Override
    public long open(String name) {
        long handle = open(name, RTLD_NOW);
        if (handle == 0) {
            throw LoadFailures.ofLinker(name, lastError());
        }
        return handle;
    }

    /** Dots make another name, and leave {@code $ORIGIN} as it was. */
    @Override
    public Stream<String> spellingsOf(Path real) {
        return IntStream.range(0, MOST_SPELLINGS)
                .mapToObj(dots -> real.getParent() + "/" + "./".repeat(dots) + real.getFileName());
    }

    @Override
    public long attach(String name) {
        return open(name, RTLD_NOW | RTLD_NOLOAD);
    }

    private long open(String name, int flags) {
        if (name.isEmpty() || name.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("a library's name cannot be empty or have a NUL character");
        }
        try (Arena arena = Arena.ofConfined()) {
            byte[] bytes = name.getBytes(FILE_NAMES);
            MemorySegment text = arena.allocate(bytes.length + 1L).copyFrom(MemorySegment.ofArray(bytes));
            MemorySegment floatingPoint = saveFloatingPoint(arena);
            long handle = (long) dlopen.invokeExact(text, flags);
            restoreFloatingPoint(floatingPoint);
            return handle;
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /**
     * Saves the thread's rounding mode and its treatment of tiny numbers. Constructors and destructors can change them, as
     * those that -ffast-math links in do, and Java's own arithmetic would follow.
     */
    private MemorySegment saveFloatingPoint(Arena arena) throws Throwable {
        MemorySegment saved = arena.allocate(FENV_SIZE, Long.BYTES);
        int _ = (int) fegetenv.invokeExact(saved);
        return saved;
    }

    private void restoreFloatingPoint(MemorySegment saved) throws Throwable {
        int _ = (int) fesetenv.invokeExact(saved);
    }

    @Override
    public long symbol(long handle, String name) {
        try (Arena arena = Arena.ofConfined()) {
            return (long) dlsym.invokeExact(handle, Ffm.string(arena, name));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Goes by the library's first page, since an emulator of large pages shows the last one as anonymous memory. */
    @Override
    public LoadedImage imageOf(long handle) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = arena.allocate(INFO_SIZE, Long.BYTES);
            int _ = (int) dladdr.invokeExact(linkMap(handle).get(JAVA_LONG, DYNAMIC_SECTION_FIELD), info);
            return new Image(this, MappedFile.at(info.get(JAVA_LONG, BASE_FIELD)));
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /** Opens it again under the linker's own name for it, which finds it even if another file has taken its path. */
    @Override
    public void makeGlobal(long handle, Path library) {
        long again;
        try {
            again = (long)
                    dlopen.invokeExact(linkMap(handle).get(ADDRESS, NAME_FIELD), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
        if (again == 0) {
            String text = lastError();
            throw new BackplaneException("cannot make the symbols of " + library + " global: " + text);
        }
        close(again, library);
    }

    private MemorySegment linkMap(long handle) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment linkMap = arena.allocate(ADDRESS);
            if ((int) dlinfo.invokeExact(handle, RTLD_DI_LINKMAP, linkMap) != 0) {
                throw new BackplaneException("dlinfo failed: " + lastError());
            }
            return Ffm.unsafeStruct(linkMap.get(ADDRESS, 0), DYNAMIC_SECTION_FIELD + Long.BYTES);
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    @Override
    public void close(long handle, Path library) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment floatingPoint = saveFloatingPoint(arena);
            int status = (int) dlclose.invokeExact(handle);
            restoreFloatingPoint(floatingPoint);
            if (status != 0) {
                String text = lastError();
                throw new BackplaneException("cannot unload " + library + ": " + text);
            }
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    /**
     * Returns whether it is certain that nothing is mapped at a page. On Linux this kind of {@code msync} checks only
     * that. It costs the same however long the memory map is, and waits for no library's constructor.
     */
    private boolean isVacant(long page) {
        try (Arena arena = Arena.ofConfined()) {
            StructLayout layout = Linker.Option.captureStateLayout();
            MemorySegment state = arena.allocate(layout);
            return (int) msync.invokeExact(state, page, 1L, MS_ASYNC) != 0
                    && state.get(JAVA_INT, layout.byteOffset(MemoryLayout.PathElement.groupElement("errno"))) == ENOMEM;
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }

    private String lastError() {
        try {
            return requireNonNullElse(Ffm.unsafeStringOrNull((MemorySegment) dlerror.invokeExact()), "no reason given");
        } catch (Throwable e) {
            throw Ffm.unchecked(e);
        }
    }
}
