package org.backplane.windows.pe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.api.Finding.Code.MISSING_DEPENDENCY;
import static org.backplane.api.Finding.Code.NEEDS_RESTART;
import static org.backplane.api.Finding.Code.NOT_A_LIBRARY;
import static org.backplane.api.Finding.Code.NOT_FOUND;
import static org.backplane.api.Finding.Code.TRUNCATED;
import static org.backplane.api.Finding.Code.UNDEFINED_SYMBOL;
import static org.backplane.api.Finding.Code.WRONG_PLATFORM;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.backplane.api.Finding;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.LoadedFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DllInspectorTest {
    private final Map<String, LoadedFile> loaded = new HashMap<>();
    private Path root;

    @BeforeEach
    void makeASystem(@TempDir Path folder) throws IOException {
        root = folder.toRealPath();
        for (String name : List.of("kernel32.dll", "ucrtbase.dll", "user32.dll")) {
            write("system/" + name, new DllBuilder());
        }
    }

    private Path write(String name, DllBuilder dll) throws IOException {
        return dll.write(root.resolve(name));
    }

    private Inspection inspect(Path file) {
        DllSearchPath search =
                new DllSearchPath(root.resolve("jdk"), root.resolve("system"), List.of(root.resolve("on path")));
        return DllInspector.inspect(file, search, name -> Optional.ofNullable(loaded.get(name)));
    }

    private void assertFault(Path file, Finding.Code code, String text) {
        assertThat(inspect(file).findings()).singleElement().satisfies(finding -> {
            assertThat(finding.code()).isEqualTo(code);
            assertThat(finding.message()).contains(text);
        });
    }

    @Test
    void dependenciesAreOpenedFirstAndTheInstallsOwnAreChosen() throws IOException {
        Path leaf = write("on path/leaf.dll", new DllBuilder().exporting("leaf"));
        write("on path/middle.dll", new DllBuilder());
        Path middle = write(
                "install/middle.dll",
                new DllBuilder().exporting("f").importing("leaf.dll", "leaf").importing("MAIN.DLL", "back"));
        Path main = write(
                "install/main.dll",
                new DllBuilder()
                        .exporting("back")
                        .importing("middle.dll", "f", "#3")
                        .importing("kernel32.dll", "Sleep")
                        .importing("api-ms-win-core-synch-l1-2-0.dll", "WaitOnAddress"));

        Inspection inspection = inspect(main);

        assertThat(inspection.findings()).isEmpty();
        assertThat(inspection.loadOrder()).containsExactly(leaf, middle, main);
    }

    @Test
    void everyMissingDllAndFunctionIsNamedAtOnce() throws IOException {
        write("install/old.dll", new DllBuilder().exporting("kept").importing("deep.dll", "f"));
        Path main = write(
                "install/main.dll",
                new DllBuilder()
                        .importing("absent.dll", "f")
                        .importing("old.dll", "kept", "added")
                        .importing("msvcp140d.dll", "f"));

        List<Finding> findings = inspect(main).findings();

        assertThat(findings)
                .extracting(Finding::code)
                .containsExactly(MISSING_DEPENDENCY, UNDEFINED_SYMBOL, MISSING_DEPENDENCY, MISSING_DEPENDENCY);
        assertThat(findings.toString())
                .contains("main.dll needs absent.dll", "needs added, which", "old.dll needs deep.dll", "Visual C++");
    }

    @Test
    void badFilesAreExplained() throws IOException {
        byte[] whole = new DllBuilder().bytes();
        byte[] x86 = whole.clone();
        x86[DllBuilder.MACHINE_AT] = 0x4c;
        x86[DllBuilder.MACHINE_AT + 1] = 0x01;
        byte[] program = whole.clone();
        program[DllBuilder.CHARACTERISTICS_AT + 1] = 0;
        Path file = root.resolve("bad.dll");

        assertFault(file, NOT_FOUND, "does not exist");
        assertFault(root, NOT_A_LIBRARY, "is a folder");
        assertFault(Files.write(file, x86), WRONG_PLATFORM, "32-bit x86");
        assertFault(Files.write(file, program), NOT_A_LIBRARY, "is a program");
        assertFault(Files.write(file, Arrays.copyOf(whole, 1000)), TRUNCATED, "needs at least " + DllBuilder.SIZE);
        assertFault(Files.writeString(file, "\u007fELF"), WRONG_PLATFORM, "Linux");
        assertFault(Files.writeString(file, ""), NOT_A_LIBRARY, "is empty");
        assertFault(write("user.dll", new DllBuilder().importing("bad.dll", "f")), NOT_A_LIBRARY, "user.dll needs,");
        assertFault(write("up.dll", new DllBuilder().importing("../x.dll", "f")), NOT_A_LIBRARY, "not a file's name");
    }

    @Test
    void aLoadedDllWinsSoADifferentCopyOfItIsRefused() throws IOException {
        Path first = write("v1/helper.dll", new DllBuilder().exporting("f"));
        loaded.put("helper.dll", new LoadedFile(first, true));
        write("v2/helper.dll", new DllBuilder().exporting("f"));
        Path main = write("v2/main.dll", new DllBuilder().importing("helper.dll", "f"));
        assertThat(inspect(main).loadOrder()).containsExactly(first, main);

        write("v2/helper.dll", new DllBuilder().exporting("f", "g"));

        assertFault(main, NEEDS_RESTART, "loaded from " + first);
    }

    @Test
    void theJdksRuntimeServesAllUnlessItIsTooOld() throws IOException {
        loaded.put("msvcp140.dll", new LoadedFile(write("jdk/msvcp140.dll", new DllBuilder().exporting("old")), true));
        write("install/msvcp140.dll", new DllBuilder().exporting("old", "recent"));
        Path main = write("install/main.dll", new DllBuilder().importing("msvcp140.dll", "old"));
        assertThat(inspect(main).findings()).isEmpty();
        assertThat(inspect(main).loadOrder()).containsExactly(main);

        write("install/main.dll", new DllBuilder().importing("msvcp140.dll", "recent"));

        assertThat(inspect(main).findings()).singleElement().asString().contains("recent", "use a newer JDK");
    }

    @Test
    void aPrivateCopyFindsItsSourcesNeighboursAndCanHaveAnImportRenamed() throws IOException {
        Path helper = write("install/helper.dll", new DllBuilder().exporting("quiet"));
        Path source = write("install/main.dll", new DllBuilder().importing("helper.dll", "very_loud"));
        Path copy = Files.copy(source, root.resolve("main.dll"));
        DllSymbols symbols = DllSymbols.read(copy, "the copy");

        symbols.keepNeighbours(source, copy, copy.getParent());
        symbols.renameImports(Map.of("very_loud", "quiet"));

        assertThat(inspect(copy).findings()).isEmpty();
        assertThat(inspect(copy).loadOrder()).containsExactly(helper, copy);
    }

    @ParameterizedTest
    @CsvSource({
        "kernel32.dll, HeapAlloc, false",
        "kernel32.dll, InitializeCriticalSectionAndSpinCount, false",
        "kernel32.dll, GetSystemTimeAsFileTime, false",
        "kernel32.dll, CreateFileW, false",
        "kernel32.dll, SetUnhandledExceptionFilter, false",
        "ucrtbase.dll, malloc, false",
        "kernel32.dll, CreateThread, true",
        "kernel32.dll, FlsAlloc, true",
        "kernel32.dll, GetProcAddress, true",
        "kernel32.dll, ReadFileEx, true",
        "kernel32.dll, SetConsoleCtrlHandler, true",
        "kernel32.dll, SubmitThreadpoolWork, true",
        "user32.dll, SetTimer, true",
        "user32.dll, #12, true",
        "api-ms-win-crt-runtime-l1-1-0.dll, _beginthreadex, true",
        "ucrtbase.dll, _set_invalid_parameter_handler, true",
    })
    void anImportThatCouldLeaveSomethingBehindKeepsTheDll(String dll, String function, boolean kept)
            throws IOException {
        Path helper = write("helper.dll", new DllBuilder().exporting("f").importing(dll, function));
        Inspection inspection = inspect(write("main.dll", new DllBuilder().importing("helper.dll", "f")));

        assertThat(inspection.audit(Set.of(), Set.of()).cannotUnload().isPresent())
                .isEqualTo(kept);
        assertThat(inspection.audit(Set.of(), Set.of(function)).cannotUnload()).isEmpty();
        assertThat(inspection.audit(Set.of(helper), Set.of()).cannotUnload()).isEmpty();
    }

    @Test
    void aVectoredHandlerIsAWarning() throws IOException {
        Path main = write("main.dll", new DllBuilder().importing("kernel32.dll", "AddVectoredExceptionHandler"));

        assertThat(inspect(main).audit(Set.of(), Set.of()).mayTakeSignals().map(Finding::code))
                .contains(Finding.Code.MAY_TAKE_SIGNALS);
    }
}
