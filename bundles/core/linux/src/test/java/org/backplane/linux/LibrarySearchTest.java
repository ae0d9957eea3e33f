package org.backplane.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.engine.search.Candidate;
import org.backplane.engine.search.LibrarySearch;
import org.backplane.linux.elf.SystemLibraries;
import org.backplane.runtime.Platform;
import org.backplane.spi.Library;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibrarySearchTest {
    private static final Library LIBRARY = Library.named("libacme.so.13", "libacme.so.12")
            .withVariables("ACME_HOME")
            .withWheelFolders("acme/lib", "*.libs");

    @TempDir
    Path root;

    private final Map<String, String> environment = new HashMap<>();

    @BeforeEach
    void isolate() {
        assumeTrue(Platform.current().isPresent(), "needs Linux");
        set("HOME", "home");
    }

    private void set(String variable, String folder) {
        environment.put(variable, root.resolve(folder).toString());
    }

    private Path touch(String file) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        assertThat(Files.createFile(root.resolve(file)).toFile().setExecutable(true))
                .isTrue();
        return root.resolve(file);
    }

    private LibrarySearch.Plan plan(Library library, Path... libraryPath) {
        SystemLibraries system =
                new SystemLibraries(environment.get("LD_LIBRARY_PATH"), root.resolve("no cache"), Platform.require());
        return new LibrarySearch(
                        "acme",
                        library,
                        new LinuxInstallLocations(library, environment::get, Platform.require(), system))
                .everywhere(List.of(libraryPath), List.of());
    }

    private List<String> files(LibrarySearch.Plan plan) {
        return plan.candidates().stream()
                .filter(Candidate.File.class::isInstance)
                .map(each -> root.relativize(Path.of(each.place())).toString())
                .toList();
    }

    @Test
    void searchesInTheDocumentedOrder() throws IOException {
        List<String> installs = List.of(
                "setting/lib64/libacme.so.12",
                "vendor/targets/x86_64-linux/lib/libacme.so.12",
                ".venv/lib/python3.12/site-packages/acme/lib/libacme.so.13",
                ".venv/lib/python3.12/site-packages/.hidden.libs/libacme.so.12",
                "conda/lib/python3.11/site-packages/acme/lib/libacme.so.13",
                "python/local/lib/python3.11/dist-packages/acme/lib/libacme.so.13",
                "home/.local/lib/python3.12/site-packages/acme/lib/libacme.so.13",
                "home/.local/lib/python3.9/site-packages/acme/lib/libacme.so.13",
                "conda/lib/libacme.so.13",
                "ld/libacme.so.13",
                "opt/acme-13.10/lib/libacme.so.13",
                "opt/acme-13.9/lib/libacme.so.13");
        for (String file : installs) {
            touch(file);
        }
        touch("python/bin/python3");
        environment.put("ACME_HOME", " " + root.resolve("vendor") + "\r");
        set("VIRTUAL_ENV", ".venv");
        set("CONDA_PREFIX", "conda");
        set("PATH", "python/bin");
        set("LD_LIBRARY_PATH", "ld");

        assertThat(files(plan(LIBRARY.withInstallFolders(root + "/opt/acme-*"), root.resolve("setting"))))
                .isEqualTo(installs);
    }

    @Test
    void followsAPyenvShimAndKeepsAVirtualEnvironmentIsolated() throws IOException {
        touch("pyenv/shims/python3");
        Files.writeString(root.resolve("pyenv/version"), "3.12.1\r\n");
        Path base = touch("pyenv/versions/3.12.1/bin/python3");
        touch("pyenv/versions/3.12.1/lib/python3.12/site-packages/acme/lib/libacme.so.13");
        set("PATH", "pyenv/shims");
        assertThat(files(plan(LIBRARY))).hasSize(1);

        Files.createSymbolicLink(
                Files.createDirectories(root.resolve("venv/bin")).resolve("python3"), base);
        set("PATH", "venv/bin");
        Files.writeString(root.resolve("venv/pyvenv.cfg"), "include-system-site-packages = false");
        assertThat(files(plan(LIBRARY))).isEmpty();
        Files.writeString(root.resolve("venv/pyvenv.cfg"), "include-system-site-packages = true");
        assertThat(files(plan(LIBRARY))).hasSize(1);
    }

    @Test
    void neverLooksInTheWorkingFolder() throws IOException {
        String relative = Path.of("")
                .toAbsolutePath()
                .relativize(touch("here/libacme.so.13").getParent())
                .toString();
        environment.putAll(Map.of("LD_LIBRARY_PATH", ":.:" + relative, "ACME_HOME", relative, "CONDA_PREFIX", ""));

        assertThat(plan(LIBRARY).candidates()).allMatch(Candidate.Skipped.class::isInstance);
        assertThat(plan(LIBRARY).notFound().message())
                .doesNotContain(Path.of("").toAbsolutePath().toString());
    }

    @Test
    void takesVersionedNamesNewestFirstAndSkipsStubs() throws IOException {
        for (String name : List.of("13.9.1", "13.10.0", "13.0.debug", "130")) {
            touch("a/libacme.so." + name);
        }
        touch("b/stubs/libacme.so.13");

        assertThat(files(plan(LIBRARY, root.resolve("b/stubs"), root.resolve("a"))))
                .containsExactly("a/libacme.so.13.10.0", "a/libacme.so.13.9.1");
    }

    @Test
    void aFamilyKeepsToTheMajorVersionOfItsFirstInstall() throws IOException {
        Path leader = touch("first/libacmert.so.12");
        touch("second/libacme.so.13");
        Library member = LIBRARY.withRelatives("libacmert.so.13", "libacmert.so.12");
        LibrarySearch.Plan mixed = plan(member, root.resolve("first"), root.resolve("second"));
        assertThat(files(mixed)).isEmpty();
        assertThat(mixed.notFound().message()).contains("major version 12, to go with " + leader);

        touch("third/libacme.so.12");
        assertThat(files(plan(member, root.resolve("first"), root.resolve("second"), root.resolve("third"))))
                .containsExactly("third/libacme.so.12");
    }

    @Test
    void theLinkersCacheIsReadAndADamagedOneIsNone() throws IOException {
        Path real = Path.of("/etc/ld.so.cache");
        assumeTrue(Files.exists(real), "needs glibc's cache");
        byte[] bytes = Files.readAllBytes(real);
        assertThat(new SystemLibraries(null, real, Platform.require()).cached("libc.so.6"))
                .isNotEmpty()
                .allMatch(Files::exists);

        Arrays.fill(bytes, 20, 4000, (byte) 0xfe);
        Path damaged = Files.write(root.resolve("cache"), bytes);
        assertThat(new SystemLibraries(null, damaged, Platform.require()).cached("libc.so.6"))
                .allMatch(Files::exists);
    }
}
