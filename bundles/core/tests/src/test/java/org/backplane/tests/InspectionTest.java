package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;
import static org.backplane.tests.support.Outcomes.mapped;

import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.spi.NativeLoader;
import org.backplane.testkit.NamedPipe;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is found by reading files alone. */
class InspectionTest extends InFramework {
    @BeforeEach
    void startFramework() throws Exception {
        start();
    }

    private List<Finding> inspect(Path file) {
        return resolver.diagnose(file, false).findings();
    }

    private Path make(String name, Object... flags) throws Exception {
        return compile(
                folder.resolve(name), 1, Stream.of(flags).map(Object::toString).toArray(String[]::new));
    }

    @Test
    void namesWhatAFileReallyIs() throws Exception {
        Map<String, String> kinds = Map.of(
                "",
                "is empty",
                "version https://git-lfs.github.com/spec/v1\r\n",
                "Git LFS pointer",
                "!<arch>\n",
                "static archive",
                "PK\3\4\0",
                "zip archive",
                "<html>404</html>",
                "is text that starts with \"<html>404",
                "\0".repeat(600),
                "nothing but zeros");
        for (Map.Entry<String, String> kind : kinds.entrySet()) {
            Path file = Files.writeString(folder.resolve("libx.so"), kind.getKey());
            assertFinding(inspect(file), Finding.Code.NOT_A_LIBRARY, file.toString(), kind.getValue());
        }
        assertFinding(inspect(folder), Finding.Code.NOT_A_LIBRARY, "is a folder");
        assertFinding(inspect(NamedPipe.in(folder).path()), Finding.Code.NOT_A_LIBRARY, "is a pipe");
        assertFinding(
                inspect(Path.of(System.getProperty("java.home"), "bin/java")),
                Finding.Code.NOT_A_LIBRARY,
                "is a program");
        assertFinding(
                inspect(Files.writeString(folder.resolve("a.dll"), "MZ\0\0")), Finding.Code.WRONG_PLATFORM, "Windows");
    }

    @ParameterizedTest
    @CsvSource({"18, 22, s390", "18, 243, RISC-V", "4, 1, 32-bit", "7, 9, FreeBSD"})
    void namesAnotherPlatform(int offset, int value, String name) throws Exception {
        byte[] bytes = Files.readAllBytes(library(1));
        bytes[offset] = (byte) value;

        assertFinding(inspect(Files.write(folder.resolve("foreign.so"), bytes)), Finding.Code.WRONG_PLATFORM, name);
    }

    @Test
    void namesTheTargetOfABrokenLink() throws Exception {
        Files.createSymbolicLink(folder.resolve("liba.so.1"), Path.of("liba.so.1.2"));

        assertFinding(
                inspect(Files.createSymbolicLink(folder.resolve("liba.so"), Path.of("liba.so.1"))),
                Finding.Code.NOT_FOUND,
                "broken link",
                "liba.so.1.2");
        assertFinding(
                inspect(Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"))),
                Finding.Code.NOT_FOUND,
                "circle");
    }

    @Test
    void followsLinkerScripts() throws Exception {
        Path real = make("lib/libreal.so.1");
        Path inner = Files.writeString(
                folder.resolve("lib/libinner.so"), "\uFEFF/* INPUT(libwrong.so) */\r\nINPUT(libreal.so.1)\r\n");
        Path outer = Files.writeString(
                folder.resolve(LIBRARY),
                "OUTPUT_FORMAT(elf64) GROUP ( libextra.a \"" + inner + "\" AS_NEEDED ( -lm ) )");
        install(withLibrary("calc"));

        assertThat(resolver.swap("calc", outer).path()).hasValue(real);
        assertFinding(
                inspect(Files.writeString(folder.resolve("libself.so"), "INPUT(-lself)")),
                Finding.Code.NOT_A_LIBRARY,
                "circle");
        assertFinding(
                inspect(Files.writeString(folder.resolve("libgone.so"), "INPUT(libgone.so.1)")),
                Finding.Code.NOT_FOUND,
                "libgone.so.1",
                "linker script");
    }

    @Test
    void reportsEveryFaultOfTheTreeAtOnce() throws Exception {
        Path versions = Files.writeString(folder.resolve("versions"), "NEW_2 { global: sibling_value; };");
        Path old = make("libold.so", "-DIS_SIBLING", "-Wl,--version-script=" + versions);
        Path deep = make("libdeep.so");
        Path gone = make("libgone.so");
        Path cut = make("libcut.so");
        Path middle = make("libmiddle.so", deep, "-Wl,-z,nodelete");
        Path main = make("libmain.so", "-DNEEDS_SIBLING", gone, cut, middle, old);
        Files.delete(deep);
        Files.delete(gone);
        Files.write(cut, Arrays.copyOf(Files.readAllBytes(cut), 5000));
        make(
                "libold.so",
                "-DIS_SIBLING",
                "-Wl,--version-script=" + Files.writeString(versions, "OLD_1 { global: sibling_value; };"));

        List<Finding> findings = inspect(main);

        assertThat(findings).hasSize(5);
        assertFinding(findings.subList(0, 1), Finding.Code.MISSING_DEPENDENCY, main + " needs libgone.so");
        assertFinding(findings.subList(1, 2), Finding.Code.TRUNCATED, cut + ", which " + main + " needs");
        assertFinding(findings.subList(2, 3), Finding.Code.CANNOT_UNLOAD, middle + " is linked with -z nodelete");
        assertFinding(findings.subList(3, 4), Finding.Code.VERSION_MISMATCH, "NEW_2", old.toString());
        assertFinding(findings.subList(4, 5), Finding.Code.MISSING_DEPENDENCY, middle + " needs libdeep.so");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anRpathServesTheWholeTreeAndARunpathOneLibraryAsInGlibc(boolean rpath) throws Exception {
        Path leaf = make("leaves/libleaf.so");
        Path middle = make("middle/libmiddle.so", leaf);
        String tags = rpath ? "-Wl,--disable-new-dtags" : "-Wl,--enable-new-dtags";
        Path main = make("main/libmain.so", middle, tags, "-Wl,-rpath,$ORIGIN/../middle:${ORIGIN}/../leaves");

        assertThat(inspect(main).isEmpty()).isEqualTo(rpath);
        NativeLoader glibc = container.service(NativeLoader.class);
        if (rpath) {
            glibc.open(main).close();
        } else {
            assertFinding(findingsOf(() -> glibc.open(main)), Finding.Code.MISSING_DEPENDENCY, "libleaf.so");
        }
    }

    @Test
    void aCycleOfDependenciesIsUsable() throws Exception {
        Path second = make("libsecond.so", make("libfirst.so"), "-Wl,-rpath,$ORIGIN");
        Path first = make("libfirst.so", second, "-Wl,-rpath,$ORIGIN");

        assertThat(resolver.diagnose(first, true)).isEqualTo(new Diagnosis(true, List.of()));
    }

    @Test
    void aSwapThatWouldRunOnTheOldCopyOfADependencyIsRefused() throws Exception {
        Path oldCopy = compile(folder.resolve("v1/libsibling.so"), 1, "-DIS_SIBLING");
        Path newCopy = compile(folder.resolve("v2/libsibling.so"), 2, "-DIS_SIBLING");
        install(withLibrary("calc"));
        resolver.swap("calc", library(1, oldCopy.toString(), "-Wl,-rpath,$ORIGIN"));
        Path next = library(2, newCopy.toString(), "-Wl,-rpath,$ORIGIN");

        assertFinding(
                findingsOf(() -> resolver.swap("calc", next)),
                Finding.Code.NEEDS_RESTART,
                oldCopy.toString(),
                newCopy.toString());
        assertThat(calculator.libraryId()).isEqualTo(1);

        Files.copy(oldCopy, newCopy, StandardCopyOption.REPLACE_EXISTING);
        resolver.swap("calc", next);
        assertThat(calculator.libraryId()).isEqualTo(2);
    }

    @Test
    void soIsAReloadAfterTheDependencyWasUpgradedInPlace() throws Exception {
        Path sibling = compile(folder.resolve("v1/libsibling.so"), 1, "-DIS_SIBLING");
        install(withLibrary("calc"));
        resolver.swap("calc", library(1, sibling.toString(), "-Wl,-rpath,$ORIGIN"));

        Files.move(
                compile(folder.resolve("v2/libsibling.so"), 2, "-DIS_SIBLING"),
                sibling,
                StandardCopyOption.ATOMIC_MOVE);

        assertFinding(findingsOf(() -> resolver.reload("calc")), Finding.Code.NEEDS_RESTART, "since replaced");
    }

    @Test
    void aRuntimeThatOnlyTheInstallHasIsUsed() throws Exception {
        Path main = make("libmain.so", make("libgomp.so.999"));

        assertThat(resolver.diagnose(main, true)).isEqualTo(new Diagnosis(true, List.of()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "libother.so.1"})
    void aSiblingIsFoundWithNoRunPathWhateverItsSoname(String soname) throws Exception {
        Path install = folder.resolve("a: $b é");
        Path main = needingSiblingWith(soname, install, 1);
        install(withLibrary("calc"));

        resolver.swap("calc", main);
        assertThat(calculator.libraryId()).isEqualTo(1);
        // Now the JVM has the sibling under that name, and the probe's process has not.
        assertThat(resolver.diagnose(main, true)).isEqualTo(new Diagnosis(true, List.of()));
        Path other = needingSiblingWith(soname, folder.resolve("other"), 2);
        assertFinding(findingsOf(() -> resolver.swap("calc", other)), Finding.Code.NEEDS_RESTART, "libsibling.so");

        resolver.disable("calc");
        assertThat(mapped(folder)).isEmpty();
    }

    @Test
    void aDamagedSignpostIsWrittenAgain() throws Exception {
        Path main = needingSiblingWith("", folder, 1);
        resolver.diagnose(main, true);
        List<Path> signposts;
        try (Stream<Path> files = Files.walk(folder.resolve("cache/signposts"))) {
            signposts = files.filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
                    .toList();
        }
        assertThat(signposts).hasSize(1);
        Files.writeString(signposts.getFirst(), "half");

        assertThat(resolver.diagnose(main, true)).isEqualTo(new Diagnosis(true, List.of()));
    }

    private static Path needingSiblingWith(String soname, Path install, int id) throws Exception {
        Path sibling = compile(install.resolve("libsibling.so"), id, "-DIS_SIBLING");
        Path main = compile(install.resolve(LIBRARY), id, "-DNEEDS_SIBLING", sibling.toString());
        Path source = Files.writeString(install.resolve("sibling.c"), "int sibling_value(void) { return " + id + "; }");
        String flag = soname.isEmpty() ? "-O2" : "-Wl,-soname," + soname;
        Process compiler =
                new ProcessBuilder("cc", "-shared", flag, "-o", sibling.toString(), source.toString()).start();
        assertThat(compiler.waitFor()).isZero();
        return main;
    }

    @Test
    void aSiblingThatIsNeededByARelativePathIsExplained() throws Exception {
        Path main = make("libmain.so", make("out/libsibling.so", "-Wl,-soname,out/libsibling.so"));
        make("out/libsibling.so"); // As when it had no soname, and was linked by its path.

        assertFinding(inspect(main), Finding.Code.MISSING_DEPENDENCY, "out/libsibling.so, which is a path");
    }
}
