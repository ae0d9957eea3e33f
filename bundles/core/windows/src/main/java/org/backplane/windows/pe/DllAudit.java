package org.backplane.windows.pe;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import org.backplane.api.Finding;
import org.backplane.engine.platform.Inspection;

/**
 * Judges from the imports of DLLs whether they could leave anything behind: a thread, a timer, a handler, or a pointer
 * into their data. A function of Windows counts as harmless only if it is listed here. Keeping a DLL costs memory, and
 * unloading one by mistake costs the process.
 *
 * @param trusted files that stay loaded, and are known to keep no pointer into a library that has ended
 * @param harmless imports that the backend vouches for
 */
record DllAudit(Map<Path, PeFile> parts, Set<Path> trusted, Set<String> harmless) implements Inspection.Audit {
    /** The functions of Windows that keep no pointer to their caller, by family. */
    private static final Pattern HARMLESS = Pattern.compile("("
            + String.join(
                    "|",
                    // Memory and text
                    "(Heap|Virtual|Local|Global|CoTaskMem)[A-Z]\\w+",
                    "(Map|Unmap)ViewOfFile",
                    "(MultiByteToWideChar|WideCharToMultiByte|CharUpper|CharLower|FormatMessage)",
                    "(LCMapString|CompareString|EnumSystemLocales|ExpandEnvironmentStrings|FreeEnvironmentStrings)",
                    "(En|De)codePointer",
                    // Questions. GetProcAddress is an exception, since it can lead to any function.
                    "(?!GetProcAddress)(K32|SH)?(Get|Is|Query|Verify)[A-Z]\\w+",
                    "VerSetConditionMask",
                    "\\w*Time(To\\w+)?",
                    // Files, the console and the registry
                    "(Create|Delete|Remove|Move|Copy|Lock|Unlock)(File|Directory)(Mapping)?",
                    "(Read|Write)(File$|Console)",
                    "Find(First|Next)File|FindClose|SearchPath|PeekNamedPipe|FlushFileBuffers|OutputDebugString",
                    "Set(File\\w+|EndOfFile|StdHandle|ConsoleMode|ConsoleTextAttribute|CurrentDirectory)",
                    "(Close|Duplicate)Handle",
                    "Reg(OpenKey|CloseKey|GetValue|QueryValue)",
                    "B?Crypt(AcquireContext|GenRandom|ReleaseContext)",
                    // Locks, and the calling thread
                    "\\w*(CriticalSection\\w*|SRWLock\\w*|ConditionVariable\\w*|SList\\w*|Mutex|Semaphore)",
                    "(Create|Set|Reset)Event|CreateWaitableTimer|WaitFor(Single|Multiple)Objects?|InitOnce\\w+",
                    "Sleep|SwitchToThread|ResumeThread|ExitThread|Tls\\w+|Fls[GS]etValue|Set(LastError|\\w+Affinity\\w*)",
                    // The process
                    "(Create|Exit|Terminate)Process|\\w+JobObject|SetEnvironmentVariable|FreeLibrary",
                    // What compilers add. Their start-up code sets the last filter only on its way to ending the
                    // process.
                    "Rtl(CaptureContext|LookupFunctionEntry|VirtualUnwind|Unwind|PcToFileHeader)|RaiseException",
                    "(Set)?UnhandledExceptionFilter|DisableThreadLibraryCalls|__C_specific_handler")
            + ")(Ex)?[AW]?");

    /** What keeps a pointer or starts threads in the runtimes of C and C++. All else there is harmless. */
    private static final Pattern KEEPS_POINTERS = Pattern.compile(String.join(
            "|",
            "_beginthread(ex)?",
            "_?[tT]hrd_(start|create)|tss_create",
            "_Cnd_register_at_thread_exit",
            "signal|setv?buf",
            "\\??_?set_\\w*(terminate|unexpected|handler|translator).*",
            "__std_\\w*threadpool\\w*",
            ".*@Concurrency@@.*",
            "\\?(register_callback@ios_base|global@locale|_Setgloballocale@locale)@.*"));

    /** Such a handler sees each exception before the JVM does, which takes access violations in normal running. */
    private static final String VECTORED = "AddVectoredExceptionHandler";

    private static final int MOST_NAMED = 4;

    @Override
    public Optional<Finding> cannotUnload() {
        return firstImporting(this::mayLeaveSomething).map(Inspection.Audit::leavesSomething);
    }

    @Override
    public Optional<Finding> mayTakeSignals() {
        return firstImporting((_, function) -> function.equals(VECTORED))
                .map(importer -> new Finding(
                        Finding.Code.MAY_TAKE_SIGNALS,
                        importer + ", so a call could add a handler that takes the JVM's null checks for crashes",
                        "turn the library's crash handler off, or run it in a process of its own"));
    }

    /** Returns the start of a sentence about the first file that has such imports, which are tested with their DLL. */
    private Optional<String> firstImporting(BiPredicate<String, String> suspect) {
        for (Map.Entry<Path, PeFile> file : parts.entrySet()) {
            List<String> names = file.getValue().dependencies().stream()
                    .flatMap(dll -> dll.imports().stream()
                            .map(PeFile.Import::name)
                            .filter(name -> !harmless.contains(name) && suspect.test(dll.name(), name)))
                    .sorted()
                    .limit(MOST_NAMED)
                    .toList();
            if (!names.isEmpty() && !trusted.contains(file.getKey())) {
                return Optional.of(file.getKey() + " imports " + String.join(", ", names));
            }
        }
        return Optional.empty();
    }

    private boolean mayLeaveSomething(String dll, String function) {
        if (DllSearchPath.isCRuntime(dll)) {
            return KEEPS_POINTERS.matcher(function).matches();
        }
        // A DLL of the tree is judged by its own imports.
        return !HARMLESS.matcher(function).matches()
                && parts.keySet().stream().noneMatch(file -> dll.equalsIgnoreCase(String.valueOf(file.getFileName())));
    }
}
