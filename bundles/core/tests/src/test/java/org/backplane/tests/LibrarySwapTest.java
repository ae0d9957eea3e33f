package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.api.GenerationStatus.State.DRAINING;
import static org.backplane.api.GenerationStatus.State.RESIDENT;
import static org.backplane.api.GenerationStatus.State.SERVING;
import static org.backplane.api.GenerationStatus.State.UNLOADED;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;
import static org.backplane.tests.support.Outcomes.mapped;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.fixture.Script;
import org.backplane.runtime.MemoryMap;
import org.backplane.spi.CallThreads;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.backplane.testkit.Background;
import org.backplane.testkit.NamedPipe;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;

class LibrarySwapTest extends InFramework {
    private Path first;

    private Bundle startOnFirstLibrary(Declaration declaration, String... settings) throws Exception {
        first = library(1);
        start(Stream.concat(Stream.of("backplane.calc.library", first.toString()), Stream.of(settings))
                .toArray(String[]::new));
        return available(declaration);
    }

    @Test
    void newCallsGoToTheNewLibraryAndTheOldOneIsUnmapped() throws Exception {
        startOnFirstLibrary(withLibrary("calc"));

        resolver.swap("calc", library(2).getParent());

        assertThat(calculator.libraryId()).isEqualTo(2);
        awaitGeneration("calc", 1, UNLOADED);
        assertThat(mapped(first)).isEmpty();
    }

    @Test
    void aFailedSwapChangesNothing() throws Exception {
        startOnFirstLibrary(withLibrary("calc"));
        BackendStatus before = resolver.awaitBackend("calc");
        Path incomplete = library(2, "-DWITHOUT_ADD");
        Path pipe = NamedPipe.in(folder).path();

        assertFinding(findingsOf(() -> resolver.swap("calc", incomplete)), Finding.Code.MISSING_SYMBOL, "lacks add");
        assertFinding(findingsOf(() -> resolver.swap("calc", folder.resolve("none"))), Finding.Code.NOT_FOUND, "none");
        assertFinding(findingsOf(() -> resolver.swap("calc", folder)), Finding.Code.NOT_FOUND, "has no " + LIBRARY);
        assertFinding(findingsOf(() -> resolver.swap("calc", pipe)), Finding.Code.NOT_A_LIBRARY, "pipe");

        assertThat(resolver.awaitBackend("calc")).isEqualTo(before);
        assertThat(mapped(incomplete)).isEmpty();
        assertThat(resolver.reload("calc").path()).hasValue(first);
    }

    @Test
    void reloadTakesAFileThatWasReplacedUnderTheSameName() throws Exception {
        startOnFirstLibrary(withLibrary("calc"));
        Files.move(library(2), first, StandardCopyOption.ATOMIC_MOVE);

        resolver.reload("calc");

        assertThat(calculator.libraryId()).isEqualTo(2);
        awaitGeneration("calc", 1, UNLOADED);
    }

    @Test
    void aLibraryStaysMappedUnderACallBlockedInsideIt() throws Exception {
        startOnFirstLibrary(withLibrary("calc"), "backplane.swap.drain", FOREVER);
        NamedPipe pipe = NamedPipe.in(folder);
        Background<Integer> blocked = Background.call(() -> calculator.readByte(pipe.path()));

        try (OutputStream writer = pipe.awaitReader()) {
            resolver.swap("calc", library(2));
            resolver.swap("calc", library(3));
            awaitGeneration("calc", 2, UNLOADED);
            assertThat(calculator.libraryId()).isEqualTo(3);
            assertThat(generations("calc")).containsExactly(DRAINING, UNLOADED, SERVING);
            assertThat(mapped(first)).isNotEmpty();
            writer.write(42);
        }

        assertThat(blocked.result()).isEqualTo(42);
        awaitGeneration("calc", 1, UNLOADED);
        assertThat(mapped(first)).isEmpty();
    }

    @Test
    void aCallbackMaySwapTheLibraryThatCalledIt() throws Exception {
        startOnFirstLibrary(withLibrary("calc"));
        Path second = library(20);

        int result = calculator.applyAndAddId(
                _ -> {
                    resolver.swap("calc", second);
                    return calculator.libraryId();
                },
                0);

        assertThat(result).isEqualTo(20 + 1);
        awaitGeneration("calc", 1, UNLOADED);
    }

    @Test
    void aLibraryIsUnmappedOnlyIfItsBackendSaysSo() throws Exception {
        startOnFirstLibrary(inJava("calc").withLibrary(Library.named(LIBRARY)));

        resolver.swap("calc", library(2));

        awaitGeneration("calc", 1, RESIDENT);
        assertThat(calculator.libraryId()).isEqualTo(2);
        assertThat(mapped(first)).isNotEmpty();
    }

    @Test
    void theReportedStateIsWhatTheMemoryMapShows() throws Exception {
        startOnFirstLibrary(withLibrary("calc"));
        NativeLibrary elsewhere = container.service(NativeLoader.class).open(first);
        resolver.swap("calc", library(2, "-Wl,-z,nodelete"));
        awaitGeneration("calc", 1, RESIDENT);
        resolver.swap("calc", library(3));
        awaitGeneration("calc", 2, RESIDENT);

        elsewhere.close();

        assertThat(generations("calc")).containsExactly(UNLOADED, RESIDENT, SERVING);
    }

    @Test
    void aStatusReadsNoMemoryMapForALibraryThatIsKeptForGood() throws Exception {
        startOnFirstLibrary(inJava("calc").withLibrary(Library.named(LIBRARY)));
        resolver.swap("calc", library(2));
        awaitGeneration("calc", 1, RESIDENT);

        assertThat(readsOfTheMemoryMap(() -> generations("calc"))).isZero();
        assertThat(readsOfTheMemoryMap(MemoryMap::all)).as("a reading is seen").isPositive();
    }

    private long readsOfTheMemoryMap(Runnable action) throws IOException {
        Path file = folder.resolve("reads.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.FileRead").withoutThreshold();
            recording.start();
            action.run();
            recording.stop();
            recording.dump(file);
        }
        return RecordingFile.readAllEvents(file).stream()
                .filter(read -> read.getThread().getJavaThreadId()
                        == Thread.currentThread().threadId())
                .filter(read -> "/proc/self/maps".equals(read.getString("path")))
                .count();
    }

    @Test
    void aLibraryWhoseBackendFailsToCloseStaysMapped() throws Exception {
        start();
        Script.ON_OPEN.put(
                "calc",
                context -> context.onClose(() -> {
                    throw new IOException("its thread would not stop");
                }));
        available(withLibrary("calc"), library(1));

        resolver.disable("calc");

        assertThat(generations("calc")).containsExactly(RESIDENT);
    }

    @Test
    void aLibraryThatExistsOncePerProcessIsAttachedAgainAndNeverReplaced() throws Exception {
        Path only = compile(folder.resolve("v1/libonce.so"), 1);
        Path other = compile(folder.resolve("v2/libonce.so"), 2);
        start("backplane.calc.library", only.toString());
        Bundle bundle = available(inJava("calc")
                .withLibrary(Library.named("libonce.so").withLifetime(Library.Lifetime.ONCE_PER_PROCESS)));

        assertFinding(
                findingsOf(() -> resolver.swap("calc", other)),
                Finding.Code.NEEDS_RESTART,
                only.toString(),
                other.toString());
        update(bundle);
        assertThat(calculator.libraryId()).isEqualTo(1);
        assertThat(resolver.swap("calc", only.getParent()).path()).hasValue(only);
        assertThat(mapped("libonce.so")).containsExactly(only.toString());
    }

    @Test
    void workerThreadsRunTheCallAndEndBeforeTheLibraryDoes() throws Exception {
        start();
        CompletableFuture<CallThreads> made = new CompletableFuture<>();
        Script.ON_OPEN.put("calc", context -> made.complete(context.threads(1, 1 << 20)));
        available(withLibrary("calc"), library(1));
        CallThreads threads = made.get();

        Thread.currentThread().interrupt();
        Thread worker = threads.call(() -> threads.call(Thread::currentThread));
        assertThat(Thread.interrupted()).isTrue();
        assertThat(threads.callIfVirtual(Thread::currentThread)).isSameAs(Thread.currentThread());
        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            assertThat(virtual.submit(() -> threads.callIfVirtual(Thread::currentThread))
                            .get())
                    .isSameAs(worker);
        }
        assertThatThrownBy(() -> threads.call(() -> Integer.parseInt("x"))).isInstanceOf(NumberFormatException.class);

        resolver.disable("calc");
        assertThat(worker.isAlive()).isFalse();
        assertThatThrownBy(() -> threads.call(() -> 1)).isInstanceOf(BackendRetiredException.class);
    }
}
