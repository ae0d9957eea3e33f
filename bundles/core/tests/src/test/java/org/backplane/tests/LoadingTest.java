package org.backplane.tests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;
import static org.backplane.tests.support.Outcomes.mapped;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendStatus.State;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.api.NativeCallException;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.fixture.Script;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;

/** How a backend gets its libraries, and what it reports when it cannot. */
class LoadingTest extends InFramework {
    private static final String SIBLING = "libsibling.so";

    @Test
    void reloadSucceedsOnceTheFileIsThere() throws Exception {
        Path file = folder.resolve("my libs 模型 é").resolve(LIBRARY);
        start("backplane.calc.library", file.toString());
        install(withLibrary("calc"), library(9));
        assertFinding(findingsOf(() -> resolver.reload("calc")), Finding.Code.NOT_FOUND, file.toString());

        compile(file, 1);

        assertThat(resolver.reload("calc").path()).hasValue(file.toRealPath());
        assertThat(calculator.libraryId()).isEqualTo(1);
    }

    @Test
    void triesEachCandidateAndRecordsWhatCameOfIt() throws Exception {
        Path text =
                Files.writeString(Files.createDirectory(folder.resolve("text")).resolve(LIBRARY), "not a library");
        Path incomplete = library(1, "-DWITHOUT_ADD");
        Path failsCheck = library(2);
        Path good = compile(folder.resolve("prefix/lib").resolve(LIBRARY), 3);
        start(
                "backplane.library.path",
                Stream.of(
                                folder.resolve("none"),
                                text.getParent(),
                                incomplete.getParent(),
                                failsCheck.getParent(),
                                folder.resolve("prefix"))
                        .map(Path::toString)
                        .collect(joining(":")));
        AtomicInteger checks = new AtomicInteger();
        Script.ON_OPEN.put(
                "calc",
                context -> context.check(
                        () -> assertThat(checks.incrementAndGet()).as("licence").isEqualTo(2)));
        available(withLibrary("calc"));

        List<BackendStatus.Attempt> tried = resolver.awaitBackend("calc").tried();
        assertThat(tried).hasSize(5);
        assertThat(tried.get(0).outcome()).isEqualTo("not there");
        assertThat(tried.get(1).outcome()).contains("is text that starts with");
        assertThat(tried.get(2).outcome()).endsWith("lacks add");
        assertThat(tried.get(3).outcome()).contains("licence");
        assertThat(tried.get(4).outcome()).isEqualTo("loaded");
        assertThat(mapped(LIBRARY)).containsExactly(good.toString());
    }

    @Test
    void aFailedCheckIsAFindingAndReleasesWhatWasOpened() throws Exception {
        start();
        Script.ON_OPEN.put(
                "calc",
                context -> context.check(() -> {
                    throw new NativeCallException("start", 35, "driver too old");
                }));
        install(withLibrary("calc"), library(1));

        assertFinding(
                resolver.awaitBackend("calc").findings(),
                Finding.Code.CHECK_FAILED,
                "start failed with status 35: driver too old");
        assertThat(Script.CLOSED).containsExactly("calc");
        assertThat(mapped(LIBRARY)).isEmpty();
    }

    @Test
    void aMissingOptionalFunctionHasAFlagAndAStubOfItsOwn() throws Exception {
        start();
        available(withLibrary("calc"), library(4));

        assertThat(resolver.awaitBackend("calc").symbols())
                .containsEntry("negate", false)
                .containsEntry("add", true);
        assertThatThrownBy(() -> calculator.negate(1))
                .isInstanceOf(UnsupportedFunctionException.class)
                .hasMessageContainingAll("negate", LIBRARY, "version 4.0");
        assertThat(calculator.add(1, 2)).isEqualTo(3);
    }

    @Test
    void aBundleCarriesLibrariesThatFindEachOtherAndLeavesNoCopy() throws Exception {
        start();
        Path sibling = compile(folder.resolve(SIBLING), 0, "-DIS_SIBLING");
        Path main = library(1, "-DNEEDS_SIBLING", sibling.toString(), "-Wl,-rpath,$ORIGIN");
        Bundle bundle = available(withLibrary("calc"), main, sibling);
        Path copies = folder.resolve("cache/copies").toRealPath();
        assertThat(mapped(copies)).hasSize(2);
        for (int generation = 1; generation <= 2; generation++) {
            resolver.reload("calc");
            awaitGeneration("calc", generation, GenerationStatus.State.UNLOADED);
        }

        bundle.stop();

        assertThat(mapped(copies)).isEmpty();
        assertThat(copies).isEmptyDirectory();
    }

    @Test
    void removesTheCopiesOfKilledProcessesOnly() throws Exception {
        Path copies = folder.resolve("cache/copies");
        Path dead = Files.createDirectories(copies.resolve(Integer.MAX_VALUE + "-1"));
        Path living =
                Files.createDirectories(copies.resolve(ProcessHandle.current().pid() + "-1"));
        for (Path each : List.of(dead, living)) {
            Files.createFile(each.resolve(LIBRARY));
            Files.setLastModifiedTime(each, FileTime.fromMillis(0));
        }
        start();
        available(withLibrary("calc"), library(1));

        assertThat(dead).doesNotExist();
        assertThat(living).isNotEmptyDirectory();
    }

    @Test
    void aCacheThatCannotBeWrittenIsAFinding() throws Exception {
        start("backplane.cache", Files.createFile(folder.resolve("a file")).toString());
        install(withLibrary("calc"), library(1));

        assertFinding(resolver.awaitBackend("calc").findings(), Finding.Code.NOT_PERMITTED, "a file");
    }

    @Test
    void aDependencyBesideTheLibraryNeedsNoRunPath() throws Exception {
        Path sibling = compile(folder.resolve("v1").resolve(SIBLING), 0, "-DIS_SIBLING");
        start(
                "backplane.calc.library",
                library(1, "-DNEEDS_SIBLING", sibling.toString()).toString());
        Bundle bundle = available(withLibrary("calc"));
        assertThat(mapped(SIBLING)).containsExactly(sibling.toString());

        bundle.stop();

        assertThat(mapped(SIBLING)).isEmpty();
    }

    @Test
    void aSecondLibraryBesideTheFirstIsExplainedWhenMissingAndEndsWithIt() throws Exception {
        start("backplane.calc.library", library(1).getParent().toString());
        Script.ON_OPEN.put("calc", context -> context.openBeside(SIBLING));
        Bundle bundle = install(withLibrary("calc"));
        assertFinding(
                resolver.awaitBackend("calc").findings(), Finding.Code.MISSING_DEPENDENCY, SIBLING, "not beside it");

        compile(folder.resolve("v1").resolve(SIBLING), 0, "-DIS_SIBLING");
        assertThat(resolver.reload("calc").state()).isEqualTo(State.AVAILABLE);
        assertThat(mapped(SIBLING)).hasSize(1);
        bundle.stop();
        assertThat(mapped(SIBLING)).isEmpty();
    }
}
