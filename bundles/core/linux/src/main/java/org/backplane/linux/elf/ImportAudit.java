package org.backplane.linux.elf;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.LoadedFile;
import org.jspecify.annotations.Nullable;

/**
 * Judges from a library's imports whether it could leave anything behind: a thread, a timer, a handler, a destructor,
 * or a pointer into its data that the C library keeps.
 *
 * <p>A function of the C library counts as harmless only if it is listed here. Keeping a library costs memory, and
 * unmapping one by mistake costs the process.
 */
public final class ImportAudit implements Inspection.Audit {
    /** The functions that keep no pointer to their caller, by family. Fortified and large-file forms are covered too. */
    private static final Pattern HARMLESS = Pattern.compile("_*(isoc\\d\\d_|IO_|xpg_)?("
            + String.join(
                    "|",
                    // Memory and text
                    "(mem|w?mem|str|stp|wcs|wcp|mb|wc|btowc|iconv|ctype_|is[a-z]+|tow?(lower|upper)|ffs)\\w*",
                    "b(copy|zero|cmp|search)",
                    "explicit_bzero",
                    "rawmemchr",
                    "r?index",
                    "(m|c|re|v|pv|aligned_)alloc\\w*",
                    "free",
                    "posix_m(emalign|advise)",
                    "mallinfo2?",
                    "m(map|unmap|remap|protect|advise|lock|unlock|sync)",
                    "qsort(_r)?",
                    "\\w*(printf|scanf)",
                    "ato[ifl]l?",
                    "(new|free|dup|use|set)locale",
                    "localeconv",
                    "nl_langinfo\\w*",
                    "d?c?gettext",
                    "bind_?textdomain\\w*",
                    "reg(comp|exec|free|error)",
                    "fnmatch",
                    "(base|dir)name",
                    // Numbers. The rest are in libm, of which nothing keeps a pointer.
                    "(l?l?|imax)(abs|div)",
                    "s?(rand|random)(_r)?",
                    "[delmnjs]rand48",
                    "get(random|entropy)",
                    "arc4random\\w*",
                    "(copysign|frexp|ldexp|modf|scalbn|finite|signbit)[fl]?",
                    "(hton|ntoh)[sl]",
                    // Files and sockets
                    "f(open|dopen|reopen|close|flush|read|write|seeko?|tello?|[gs]etpos|getw?[cs]|putw?[cs]|eof|error|ileno|lockfile|unlockfile)",
                    "(un)?getw?c(har)?",
                    "putw?(c|char|s)",
                    "get(line|delim)",
                    "rewind",
                    "clearerr",
                    "perror",
                    "std(in|out|err)",
                    "(u|over)flow",
                    "tmpfile",
                    "(open|link|unlink|rename|mkdir|readlink|symlink|faccess|fchmod)(at)?(_2)?",
                    "creat",
                    "close",
                    "p?(read|write)v?",
                    "lseek",
                    "[fl]?x?stat(at|fs|vfs|x)?",
                    "access",
                    "fcntl",
                    "flock",
                    "ioctl",
                    "dup[23]?",
                    "pipe2?",
                    "f?truncate",
                    "f(data)?sync",
                    "posix_f(advise|allocate)",
                    "(open|read|close|rm|ch)dir",
                    "remove",
                    "realpath",
                    "getcwd",
                    "chmod",
                    "umask",
                    "mk[sd]temp",
                    "shm_(open|unlink)",
                    "p?poll",
                    "p?select",
                    "fdelt",
                    "socket",
                    "connect",
                    "bind",
                    "listen",
                    "accept4?",
                    "shutdown",
                    "(send|recv)(to|from|msg)?",
                    "[gs]etsockopt",
                    "inet_\\w+",
                    // Time, and the process
                    "time",
                    "clock\\w*",
                    "gettimeofday",
                    "(local|gm|mk|c|asc|diff)time(_r)?",
                    "timespec_get",
                    "tzset",
                    "(nano|u)?sleep",
                    "pause",
                    "sched_\\w+",
                    "(secure_)?getenv",
                    "(un)?setenv",
                    "sysconf",
                    "uname",
                    "get(p?pid|tid|e?[ug]id|pagesize|hostname|rusage|auxval|cpu|pw(nam|uid)(_r)?|_nprocs\\w*)",
                    "[gs]etrlimit",
                    "v?fork",
                    "exec\\w+",
                    "system",
                    "p(open|close)",
                    "wait\\w*",
                    "setsid",
                    "kill",
                    "raise",
                    "abort",
                    "(quick_)?[eE]xit",
                    "sig(emptyset|fillset|addset|delset|ismember|procmask)",
                    "(sig)?(set|long)jmp",
                    "backtrace\\w*",
                    "dl(addr1?|error|close|_iterate_phdr|_find_object)",
                    // Locks, and the calling thread
                    "pthread_(mutex|cond|rwlock|spin|barrier)(attr)?_\\w+",
                    "pthread_attr_\\w+",
                    "pthread_(once|self|equal|join|detach|exit|kill|sigmask|yield|[gs]etspecific|key_delete|[gs]et(name|affinity)_np)",
                    "(sem|mtx|cnd)_\\w+",
                    "call_once",
                    "thrd_(current|sleep|yield)",
                    // What compilers add. glibc ties these handlers to the library: it runs or drops them, or keeps it
                    // mapped for them.
                    "errno_location",
                    "stack_chk_(fail|guard)",
                    "assert_fail",
                    "tls_get_addr",
                    "libc_single_threaded",
                    "cxa_(atexit|at_quick_exit|finalize|thread_atexit_impl)",
                    "register_atfork")
            + ")(64)?(_unlocked|_l)?(_chk)?");

    /** libstdc++ refers to this only to learn whether the process has threads. */
    private static final String THREADS_TEST = "__pthread_key_create";

    /** What keeps a pointer or starts threads in the runtimes of C++, OpenMP and GCC. All else there is harmless. */
    private static final Pattern KEEPS_POINTERS = Pattern.compile(String.join(
            "|",
            "_ZNSt6thread\\d+_M_start_thread\\w*",
            "_ZSt\\d+set_(terminate|unexpected|new_handler)\\w*",
            "_ZSt25notify_all_at_thread_exit\\w*",
            "_ZNSt13__future_base\\w*_Make_ready\\w*",
            "_ZNSt8ios_base17register_callback\\w*",
            "_ZNSt6locale6global\\w*",
            "_ZNSt3pmr20set_default_resource\\w*",
            "_ZNSt9basic_ios\\w*5rdbufEP\\w*",
            "GOMP_\\w+",
            "GOACC_\\w+",
            "__register_frame\\w*"));

    /** What sets a handler in a way that the JDK's libjsig intercepts. */
    private static final Set<String> CHAINED = Set.of("signal", "sigaction", "sigset");

    /** Other names of those functions, which libjsig does not know. Strict ISO C gets the first for {@code signal}. */
    static final Set<String> ALIASES = Set.of("__sysv_signal", "sysv_signal", "bsd_signal", "ssignal", "__sigaction");

    private static final int MOST_NAMED = 4;

    private final Map<Path, Set<String>> imports = new LinkedHashMap<>();
    private final Function<String, Optional<LoadedFile>> loaded;
    private @Nullable Set<String> cLibrary;

    public ImportAudit(
            DependencyTree inspection,
            Set<Path> trusted,
            Set<String> harmless,
            Function<String, Optional<LoadedFile>> loaded) {
        this.loaded = loaded;
        inspection.parts().forEach((file, elf) -> {
            if (!trusted.contains(file)) {
                imports.computeIfAbsent(file, _ -> new TreeSet<>(elf.imports())).removeAll(harmless);
            }
        });
    }

    @Override
    public Optional<Finding> cannotUnload() {
        return firstImporting(this::mayLeaveSomething).map(Inspection.Audit::leavesSomething);
    }

    @Override
    public Optional<Finding> mayTakeSignals() {
        boolean chaining = loaded.apply("libjsig.so").isPresent();
        return firstImporting(name -> ALIASES.contains(name) || (!chaining && CHAINED.contains(name)))
                .map(importer -> new Finding(
                        Finding.Code.MAY_TAKE_SIGNALS,
                        importer
                                + ", so a call could replace a handler that the JVM needs, and the next null check would end the process",
                        chaining
                                ? "build it with _DEFAULT_SOURCE, so that it calls signal or sigaction, which libjsig intercepts"
                                : "start the JVM with LD_PRELOAD=" + System.getProperty("java.home")
                                        + "/lib/libjsig.so, as bin/backplane does"));
    }

    /** Returns the start of a sentence about the first file that has such imports. */
    private Optional<String> firstImporting(Predicate<String> suspect) {
        for (Map.Entry<Path, Set<String>> file : imports.entrySet()) {
            List<String> names =
                    file.getValue().stream().filter(suspect).limit(MOST_NAMED).toList();
            if (!names.isEmpty()) {
                return Optional.of(file.getKey() + " imports " + String.join(", ", names));
            }
        }
        return Optional.empty();
    }

    private boolean mayLeaveSomething(String name) {
        if (KEEPS_POINTERS.matcher(name).matches()) {
            return true;
        }
        boolean ofTheCompiler = name.startsWith("_Z")
                || name.startsWith("_ITM_")
                || name.equals("__gmon_start__")
                || name.equals(THREADS_TEST);
        return !ofTheCompiler && !HARMLESS.matcher(name).matches() && cLibrary().contains(name);
    }

    /** Read only for a name that is not listed, which a plain library does not have. */
    private Set<String> cLibrary() {
        if (cLibrary == null) {
            cLibrary = Stream.of("libc.so.6", "libpthread.so.0", "librt.so.1", "libdl.so.2")
                    .flatMap(name -> loaded.apply(name).stream())
                    .flatMap(file -> SymbolTable.read(file.path(), file.path().toString()).exports().keySet().stream())
                    .collect(Collectors.toSet());
        }
        return cLibrary;
    }
}
