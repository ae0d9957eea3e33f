package org.backplane.tests.module;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;

import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.device.Accelerator;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.ModuleStatus;
import org.backplane.module.Modules;
import org.backplane.tensor.ElementType;
import org.backplane.testkit.Background;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.testkit.Load;
import org.backplane.testkit.NamedPipe;
import org.backplane.tests.support.LogLines;
import org.backplane.tests.support.Needs;
import org.backplane.tests.support.Publisher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.osgi.framework.Bundle;

/** Kernels and kernel bundles in a deploy folder, while a handle on the module {@code k} is in use. */
class KernelDeploymentTest {
    @TempDir
    Path folder;

    private final LogLines log = new LogLines();
    private Publisher deploy;
    private Container container;
    private Modules modules;

    @BeforeEach
    void makeFolder() {
        Needs.cCompiler();
        deploy = new Publisher(folder.resolve("deploy"));
    }

    @AfterEach
    void stop() throws Exception {
        container.close();
        log.close();
    }

    private void start() throws Exception {
        if (container != null) {
            container.close();
        }
        container = new Container(
                folder,
                Map.of(
                        "backplane.state",
                        folder.resolve("state").toString(),
                        "backplane.log.level",
                        "info",
                        "backplane.swap.drain",
                        "2s",
                        "backplane.tvm-ffi.enabled",
                        "false",
                        "felix.fileinstall.dir",
                        folder.resolve("unwatched").toString()),
                Modules.class,
                Accelerator.class,
                ElementType.class);
        for (String artifact : List.of(
                "backplane-device-api",
                "backplane-module-api",
                "backplane-module-tvm-ffi",
                "org.apache.felix.configadmin",
                "org.apache.felix.fileinstall",
                "backplane-deploy",
                "backplane-module-deploy")) {
            container.built(artifact);
        }
        modules = container.service(Modules.class);
        deploy.watchIn(container, "bundles");
        deploy.watchIn(container, "kernels");
    }

    private Path library(int answer, String... flags) throws Exception {
        String[] all =
                Stream.concat(Stream.of("-DANSWER=" + answer), Stream.of(flags)).toArray(String[]::new);
        return CCompiler.compile(
                "module/answer.c", Files.createTempDirectory(folder, "build").resolve("libk.so"), all);
    }

    private byte[] kernel(int answer, String... flags) throws Exception {
        return Files.readAllBytes(library(answer, flags));
    }

    private BundleBuilder bundle(String name, String module, Path library) {
        return new BundleBuilder(name)
                .withHeader(KernelModule.HEADER, module + ";library=libk.so")
                .carrying(library);
    }

    private KernelFunction answer() {
        return modules.module("k").function("answer");
    }

    @Test
    void aKernelIsKnownByItsContentsAndTakenOnlyWhenItsWriterIsDone() throws Exception {
        deploy.withFixedTime("libk.so", kernel(1));
        start();
        KernelFunction answer = answer();

        try (Load _ = new Load(1, () -> assertThat(answer.call()).isIn(1L, 2L, 3L))) {
            log.await("is deployed");
            deploy.withFixedTime("libk.so", kernel(2));
            log.await("is deployed");
            assertThat(answer.call()).isEqualTo(2L);

            deploy.slowly("libk.so", kernel(3), Duration.ofMillis(2500));
            log.await("is deployed");
            assertThat(answer.call()).isEqualTo(3L);
        }
        assertThat(modules.status("k").generations()).hasSize(3);
        assertThat(modules.status("k").source())
                .isEqualTo(deploy.folder().resolve("libk.so").toString());
    }

    @Test
    void aNewVersionInAndTheOldOneOutFailsNoCallInEitherOrder() throws Exception {
        deploy.byRename("libk.so.1", kernel(1));
        byte[] second = kernel(2);
        byte[] third = kernel(3);
        start();
        KernelFunction answer = answer();

        try (Load _ = new Load(1, answer::call)) {
            deploy.byRename("libk.so.2", second);
            deploy.remove("libk.so.1");
            log.await("libk.so.2 is deployed");
            deploy.remove("libk.so.2");
            deploy.byRename("libk.so.3", third);
            log.await("libk.so.3 is deployed");
        }
        assertThat(answer.call()).isEqualTo(3L);
    }

    @Test
    void aPipeALinkLoopAndKernelsThatHangHoldUpNeitherAnotherFileNorTheStop() throws Exception {
        start();
        Files.move(NamedPipe.in(folder).path(), deploy.folder().resolve("libpipe.so"));
        Files.createSymbolicLink(deploy.folder().resolve("libloop.so"), Path.of("libloop.so"));
        NamedPipe loading = NamedPipe.in(folder);
        Path hanging = library(0, "-DON_LOAD=fopen(\"" + loading.path() + "\", \"r\"); pause()");
        deploy.byRename("libhanging.so", Files.readAllBytes(hanging));
        deploy.byRename("hanging.jar", bundle("hanging", "other", hanging).build());
        log.await("hanging.jar is deployed");

        try (var _ = loading.awaitReader()) {
            deploy.byRename("libk.so", kernel(1));
            deploy.byRename("second.jar", bundle("second", "second", library(2)).build());
            while (Stream.of("libk.so is deployed", "second.jar is deployed")
                    .anyMatch(text -> log.all().stream().noneMatch(line -> line.contains(text)))) {
                log.await("is deployed");
            }

            assertThat(answer().call()).isEqualTo(1L);
            assertThat(modules.module("second").function("answer").call()).isEqualTo(2L);
            assertThat(log.all())
                    .anyMatch(line -> line.contains("libpipe.so cannot be deployed: it is a pipe"))
                    .anyMatch(line -> line.contains("libloop.so cannot be deployed"));
            container.close();
        }
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "libk.so, -DON_LOAD=abort()",
        "libk.so, -D__tvm_ffi_answer=__tvm_ffi_other",
        "k.jar, -DON_LOAD=abort()",
        "k.jar, -D__tvm_ffi_answer=__tvm_ffi_other"
    })
    void aRefusedKernelLeavesTheOldOneServingAlsoAfterARestart(String file, String fault) throws Exception {
        boolean bundled = file.endsWith(".jar");
        deploy.byRename(file, bundled ? bundle("k", "k", library(1)).build() : kernel(1));
        start();
        KernelFunction answer = answer();

        try (Load _ = new Load(1, () -> assertThat(answer.call()).isEqualTo(1L))) {
            deploy.byRename(file, bundled ? bundle("k", "k", library(2, fault)).build() : kernel(2, fault));
            log.await(file + " cannot be deployed");
        }
        start();

        assertThat(answer().call()).isEqualTo(1L);
    }

    @Test
    void aKernelBundleThatWasRefusedOrCannotResolveDoesNotServeWhoeverInstalledIt() throws Exception {
        start();
        Bundle bundle = container.start(bundle("k", "k", library(1)).build());
        KernelFunction answer = answer();
        bundle.stop(Bundle.STOP_TRANSIENT);

        bundle.update(new ByteArrayInputStream(bundle("k", "k", library(2))
                .withHeader("Require-Bundle", "absent")
                .build()));
        log.await("cannot resolve");
        assertThat(answer.call()).isEqualTo(1L);

        bundle.update(new ByteArrayInputStream(bundle("k", "k", library(3, "-D__tvm_ffi_answer=__tvm_ffi_other"))
                .build()));
        log.await("lacks answer");
        assertThat(answer.call()).isEqualTo(1L);
        container.resolver().disable("modules");
        container.resolver().enable("modules");

        assertFinding(findingsOf(() -> modules.status("k")), Finding.Code.VERSION_MISMATCH, "was refused earlier");
    }

    @Test
    void aFileThatArrivesWhileItsBackendIsDisabledIsExplainedAndServesOnceThatIsEnabled() throws Exception {
        deploy.byRename("libk.so", kernel(1));
        start();
        log.await("is deployed");
        container.resolver().disable("modules");

        deploy.byRename("libk.so", kernel(2));
        log.await("libk.so cannot be deployed: modules is disabled");
        container.resolver().enable("modules");

        log.await("is deployed");
        assertThat(answer().call()).isEqualTo(2L);
    }

    @Test
    void aModuleThatCouldNotComeBackIsNamedToTheHealthCheckWithAFixThatWorks() throws Exception {
        start();
        Bundle bundle = container.start(bundle("kernels", "k", library(1)).build());
        assertThat(answer().call()).isEqualTo(1L);
        container.resolver().disable("modules");
        Path copies = folder.resolve("cache/copies");
        Files.move(copies, folder.resolve("copies"));
        Files.createFile(copies);

        container.resolver().enable("modules");
        assertFinding(findingsOf(() -> modules.status("k")), Finding.Code.NOT_PERMITTED, "cannot use the cache");
        Files.delete(copies);

        assertThat(Publisher.refusalsIn(container)).singleElement().satisfies(refusal -> {
            assertThat(refusal.message())
                    .startsWith("the module k of the bundle kernels does not load: cannot use the cache");
            assertThat(refusal.fix()).endsWith("to try again, stop and start the bundle " + bundle.getBundleId());
        });
        bundle.stop();
        bundle.start();
        assertThat(answer().call()).isEqualTo(1L);
        assertThat(Publisher.refusalsIn(container)).isEmpty();
    }

    @Test
    void theHealthCheckSaysThatAModuleServesOnAfterARefusalAndAdvisesNoStop() throws Exception {
        start();
        Bundle bundle = container.start(bundle("kernels", "k", library(1)).build());
        KernelFunction answer = answer();

        bundle.update(new ByteArrayInputStream(
                bundle("kernels", "k", library(2, "-DON_LOAD=abort()")).build()));
        log.await("cannot deploy");

        assertThat(answer.call()).isEqualTo(1L);
        assertThat(Publisher.refusalsIn(container)).singleElement().satisfies(refusal -> {
            assertThat(refusal.message()).startsWith("the module k serves on, and has refused the bundle kernels: ");
            assertThat(refusal.fix()).doesNotContain("stop");
        });
    }

    @Test
    void aBundleThatWaitsForANameTakesItOverWithNoFailedCall() throws Exception {
        start();
        Bundle first = container.start(bundle("first", "k", library(1)).build());
        KernelFunction answer = answer();
        container.start(bundle("second", "k", library(2)).build());

        first.uninstall();

        assertThat(modules.status("k").source()).contains("second");
        assertThat(answer.call()).isEqualTo(2L);
    }

    @Test
    void aKernelThatStartsAThreadWhenCalledStaysMappedAndSaysWhy() throws Exception {
        start();
        ModuleStatus first = modules.load(
                "k", library(1, "-DON_CALL=pthread_t t; pthread_create(&t, 0, (void *(*)(void *))pause, 0)"));
        answer().call();

        modules.load("k", library(2));
        ModuleStatus last = modules.load("k", library(3));

        assertFinding(first.findings(), Finding.Code.CANNOT_UNLOAD, "libk.so imports pthread_create");
        assertThat(last.generations())
                .extracting(GenerationStatus::state)
                .containsExactly(
                        GenerationStatus.State.RESIDENT,
                        GenerationStatus.State.UNLOADED,
                        GenerationStatus.State.SERVING);
    }

    @Test
    void aCallThatOutlastsTheDrainIsLogged() throws Exception {
        start();
        NamedPipe pipe = NamedPipe.in(folder);
        modules.load("k", library(1, "-DON_CALL=fgetc(fopen(\"" + pipe.path() + "\", \"r\"))"));
        Background<Object> call = Background.call(() -> answer().call());

        try (var _ = pipe.awaitReader()) {
            modules.load("k", library(2));
            assertThat(log.await("outlasted backplane.swap.drain")).contains("generation 1 of the module k");
        }
        assertThat(call.result()).isEqualTo(1L);
    }
}
