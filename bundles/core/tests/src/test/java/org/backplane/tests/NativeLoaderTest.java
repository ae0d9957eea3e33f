package org.backplane.tests;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;
import static org.backplane.tests.support.Outcomes.mapped;

import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.backplane.api.Finding;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.backplane.testkit.Background;
import org.backplane.testkit.Load;
import org.backplane.testkit.NamedPipe;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class NativeLoaderTest extends InFramework {
    private NativeLoader loader;

    @BeforeEach
    void getLoader() throws Exception {
        Needs.cCompiler();
        start();
        loader = container.service(NativeLoader.class);
    }

    private static MethodHandle function(NativeLibrary library, String name, MemoryLayout... parameters) {
        return Linker.nativeLinker()
                .downcallHandle(library.find(name).orElseThrow(), FunctionDescriptor.of(JAVA_INT, parameters));
    }

    private static int idOf(NativeLibrary library) throws Throwable {
        return (int) function(library, "library_id").invokeExact();
    }

    @Test
    void opensByNameAndFindsSymbols() throws Throwable {
        try (NativeLibrary c = loader.open("libc.so.6")) {
            assertThat((int) function(c, "abs", JAVA_INT).invokeExact(-3)).isEqualTo(3);
            assertThat(c.find("no_such_symbol")).isEmpty();
            assertThat(c.find("abs\0")).isEmpty();
            assertThat(c.path()).isAbsolute().exists();
        }
    }

    @Test
    void oneFileUnderSeveralPathsIsUnloadedByItsLastReference() throws Throwable {
        Path file = library(1);
        NativeLibrary first = loader.open(file);
        NativeLibrary linked = loader.open(Files.createSymbolicLink(folder.resolve("link.so"), file));
        NativeLibrary hardLinked = loader.open(Files.createLink(folder.resolve("hard.so"), file));
        assertThat(List.of(linked, hardLinked))
                .allMatch(each -> each.find("add").equals(first.find("add")));

        first.close();
        first.close();
        linked.close();
        assertThat(idOf(hardLinked)).isEqualTo(1);
        hardLinked.close();
        assertThat(first.isMapped()).isFalse();
        assertThat(mapped(file)).isEmpty();
    }

    @Test
    void aClosedLibraryIsMappedOnlyWhileItsOwnFileIs() throws Throwable {
        Path file = library(1);
        NativeLibrary first = loader.open(file);
        try (NativeLibrary _ = loader.open(file)) {
            first.close();
            assertThat(first.isMapped()).isTrue();
        }
        // The next library is likely to get the same handle and address.
        try (NativeLibrary other = loader.open(library(2))) {
            assertThat(List.of(first.isMapped(), other.isMapped())).containsExactly(false, true);
        }
    }

    @Test
    void aNewFileAtALoadedPathGivesTheNewCode() throws Throwable {
        Path file = library(1);
        List<NativeLibrary> all = new ArrayList<>(List.of(loader.open(file)));
        for (int id = 2; id <= 4; id++) {
            if (id == 3) {
                Files.move(file, file.resolveSibling("backup.so"));
            }
            Files.move(library(id), file, StandardCopyOption.ATOMIC_MOVE);
            all.add(loader.open(file));
        }

        for (int i = 0; i < all.size(); i++) {
            assertThat(idOf(all.get(i))).isEqualTo(i + 1);
            assertThat(all.get(i).isFile(file)).isEqualTo(i == 3);
            all.get(i).close();
        }
        assertThat(mapped(file.getParent())).isEmpty();
    }

    @Test
    void manyThreadsOpenAndCloseOneFile() throws Exception {
        Path file = library(1);
        try (Load load = new Load(3, () -> {
            try (NativeLibrary library = loader.open(file)) {
                assertThat(library.unsafeAddress("add")).isNotZero();
                assertThat(library.isMapped()).isTrue();
            }
        })) {
            load.awaitCalls(500);
        }
        assertThat(mapped(file)).isEmpty();
    }

    @Test
    void failuresKeepTheLinkersTextOnAnyThread() throws Exception {
        Path undefined = library(1, "-DNEEDS_SIBLING");
        Path text = Files.writeString(folder.resolve("text.so"), "x".repeat(4096));
        try (Load load = new Load(3, () -> {
            assertFinding(
                    findingsOf(() -> loader.open(undefined)),
                    Finding.Code.UNDEFINED_SYMBOL,
                    "undefined symbol: sibling_value");
            assertFinding(
                    findingsOf(() -> loader.open(text)), Finding.Code.NOT_A_LIBRARY, text + ": invalid ELF header");
            assertFinding(
                    findingsOf(() -> loader.open("libnone.so")), Finding.Code.NOT_FOUND, "libnone.so: cannot open");
        })) {
            load.awaitCalls(200);
        }
    }

    @Test
    void explainsWhatIsNoLibraryForThisHost() throws Exception {
        byte[] bytes = Files.readAllBytes(library(1));
        bytes[18] = 22; // e_machine: s390
        Path foreign = Files.write(folder.resolve("foreign.so"), bytes);

        assertFinding(findingsOf(() -> loader.open(foreign)), Finding.Code.WRONG_PLATFORM, "another processor");
        assertFinding(findingsOf(() -> loader.open(folder)), Finding.Code.NOT_A_LIBRARY, "folder");
        assertThatThrownBy(() -> loader.open("")).isInstanceOf(IllegalArgumentException.class);
        assertThat(loader.attach("libnone.so")).isEmpty();
    }

    @Test
    void aSymbolCannotOutliveItsLibraryNorLoseItDuringACall() throws Throwable {
        NativeLibrary library = loader.open(library(1));
        MethodHandle id = function(library, "library_id");
        MethodHandle readByte = function(library, "read_byte", ADDRESS);
        NamedPipe pipe = NamedPipe.in(folder);
        Background<Integer> call = Background.call(() -> {
            try (Arena arena = Arena.ofConfined()) {
                return (int) readByte.invokeExact(arena.allocateFrom(pipe.path().toString()));
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        try (OutputStream writer = pipe.awaitReader()) {
            assertThatThrownBy(library::close).hasMessageContaining("in use by a running call");
            writer.write(7);
        }
        assertThat(call.result()).isEqualTo(7);

        library.close();
        assertThatThrownBy(id::invokeWithArguments).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> library.find("add")).hasMessageContaining("is closed");
    }

    @Test
    void shutdownReleasesAllButWhatRawAddressesPointInto() throws Exception {
        NativeLibrary forgotten = loader.open(library(1));
        NativeLibrary raw = loader.open(library(2));
        raw.unsafeAddress("add");

        container.close();

        assertThat(List.of(forgotten.isMapped(), raw.isMapped())).containsExactly(false, true);
        assertThatThrownBy(() -> loader.open("libc.so.6")).hasMessageContaining("has stopped");
        raw.close();
        assertThat(raw.isMapped()).isFalse();
    }
}
