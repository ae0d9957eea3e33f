package org.backplane.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.fixture.Script;
import org.backplane.fixture.backend.FixtureProvider;
import org.backplane.fixture.failing.FailingActivator;
import org.backplane.fixture.failing.component.FailingComponent;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.Load;
import org.backplane.tests.support.LogLines;
import org.backplane.tests.support.Publisher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.FrameworkWiring;

/** Jars in a deploy folder, over a backend that serves and has no grace period to hide a gap. */
class BundleDeploymentTest extends InFramework {
    private final LogLines log = new LogLines();
    private Publisher deploy;
    private byte[] first;

    @BeforeEach
    void serveTheFirstBuild() throws Exception {
        deploy = new Publisher(folder.resolve("deploy"));
        startServer(() -> {
            first = jar("calc", withLibrary("calc"), library(1));
            return deploy.byRename("calc.jar", first);
        });
        assertThat(calculator.libraryId()).isEqualTo(1);
    }

    @AfterEach
    void closeLog() {
        log.close();
    }

    private void startServer(Callable<?> beforeDeploying) throws Exception {
        start(
                "backplane.state",
                folder.resolve("state").toString(),
                "backplane.swap.grace",
                "0s",
                "backplane.log.level",
                "info",
                "felix.fileinstall.dir",
                folder.resolve("unwatched").toString());
        Script.DECLARATIONS.put("calc", withLibrary("calc"));
        beforeDeploying.call();
        for (String artifact :
                List.of("org.apache.felix.configadmin", "org.apache.felix.fileinstall", "backplane-deploy")) {
            container.built(artifact);
        }
        deploy.watchIn(container, "bundles");
    }

    private void restart() throws Exception {
        container.close();
        startServer(() -> true);
    }

    private BundleBuilder calc(int id, String... flags) throws Exception {
        return new BundleBuilder("calc").containing(FixtureProvider.class).carrying(library(id, flags));
    }

    private static byte[] manifestOnly(String headers) throws IOException {
        ByteArrayOutputStream jar = new ByteArrayOutputStream();
        String text = "Manifest-Version: 1.0\nBundle-ManifestVersion: 2\n" + headers.replace('|', '\n') + "\n";
        new JarOutputStream(jar, new Manifest(new ByteArrayInputStream(text.getBytes(UTF_8)))).close();
        return jar.toByteArray();
    }

    private Bundle bundle(String name) {
        return Stream.of(container.context().getBundles())
                .filter(each -> name.equals(each.getSymbolicName()))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
   Require-Bundle: com.example.absent ; com.example.absent
   Bundle-Version: 1.0.0-SNAPSHOT     ; such as 1.0.0.SNAPSHOT
   Import-Package: twice,twice        ; its manifest is wrong
   """)
    void aBundleThatWouldNotResolveNeverTouchesTheOneThatServes(String header, String explanation) throws Exception {
        deploy.inPlace("calc.jar", manifestOnly("Bundle-SymbolicName: calc|" + header));

        assertThat(log.await("calc.jar cannot be deployed")).contains(explanation, "fix: ");
        assertThat(generations("calc")).containsExactly(GenerationStatus.State.SERVING);

        restart();
        assertThat(calculator.libraryId()).isEqualTo(1);
        assertThat(Publisher.refusalsIn(container))
                .singleElement()
                .extracting(Finding::message)
                .asString()
                .contains("calc.jar");
    }

    @ParameterizedTest
    @CsvSource({
        "activator, the port is taken",
        "component, the database is away",
        "library, add",
        "nothing, does not declare the backend calc"
    })
    void aBundleThatFailsLaterIsRolledBackWithNoFailedCallAndStaysRefused(String fault, String explanation)
            throws Exception {
        byte[] bad = switch (fault) {
            case "activator" ->
                calc(2).containing(FailingActivator.class)
                        .withHeader("Bundle-Activator", FailingActivator.class.getName())
                        .build();
            case "component" ->
                new BundleBuilder("calc").containing(FailingComponent.class).build();
            case "library" -> calc(2, "-DWITHOUT_ADD").build();
            default -> manifestOnly("Bundle-SymbolicName: calc");
        };
        try (Load load = new Load(1, () -> assertThat(calculator.libraryId()).isEqualTo(1))) {
            deploy.byRename("calc.jar", bad);

            assertThat(log.await("calc.jar cannot be deployed")).contains(explanation, "the earlier calc is back");
            load.awaitCalls(100);
        }

        restart();
        assertThat(calculator.libraryId()).isEqualTo(1);
        assertThat(generations("calc")).hasSize(1);

        deploy.byRename("calc.jar", calc(3).build());
        log.await("calc.jar is deployed");
        assertThat(calculator.libraryId()).isEqualTo(3);
    }

    /** Each is started by a thread of its own, and resolving one resolves others that are just being started. */
    @Test
    void newBundlesThatImportFromOneAnotherAllStartWhenTheyComeTogether() throws Exception {
        int count = 100;
        container.close();
        for (int i = 0; i < count; i++) {
            deploy.byRename(
                    "paired" + i + ".jar",
                    manifestOnly("Bundle-SymbolicName: paired%d|Export-Package: paired%d|Import-Package: paired%d"
                            .formatted(i, i, i ^ 1)));
        }

        startServer(() -> true);

        assertThat(Publisher.refusalsIn(container)).isEmpty();
        for (int i = 0; i < count; i++) {
            assertThat(bundle("paired" + i).getState()).isEqualTo(Bundle.ACTIVE);
        }
    }

    @Test
    void theSameBytesRestartNothingAlsoInAKubernetesVolumeAndUnderAnotherName() throws Exception {
        deploy.asVolume(Map.of("renamed.jar", first, "one.jar", manifestOnly("Bundle-SymbolicName: one")));
        deploy.remove("calc.jar");
        log.await("calc.jar is withdrawn");
        deploy.asVolume(
                Map.of("renamed.jar", first, "one.jar", manifestOnly("Bundle-SymbolicName: one|Bundle-Version: 2")));
        while (bundle("one").getVersion().getMajor() != 2) {
            log.await("one.jar is deployed");
        }

        assertThat(generations("calc")).containsExactly(GenerationStatus.State.SERVING);
    }

    @Test
    void anExporterThatWouldStrandItsImporterWaitsUntilBothAreUpdated() throws Exception {
        deploy.byRename(
                "importer.jar", manifestOnly("Bundle-SymbolicName: importer|Import-Package: shared;version=\"[1,2)\""));
        log.await("importer.jar cannot be deployed");
        deploy.byRename("exporter.jar", manifestOnly("Bundle-SymbolicName: exporter|Export-Package: shared;version=1"));
        log.await("importer.jar is deployed");

        deploy.byRename(
                "exporter.jar",
                manifestOnly("Bundle-SymbolicName: exporter|Export-Package: shared;version=2|Bundle-Version: 2"));
        assertThat(log.await("exporter.jar cannot be deployed")).contains("importer would no longer resolve");
        assertThat(bundle("importer").getState()).isEqualTo(Bundle.ACTIVE);

        deploy.byRename(
                "importer.jar",
                manifestOnly(
                        "Bundle-SymbolicName: importer|Import-Package: shared;version=\"[2,3)\"|Bundle-Version: 2"));
        log.await("importer.jar is deployed");
        assertThat(List.of(bundle("importer"), bundle("exporter")))
                .allMatch(each ->
                        each.getState() == Bundle.ACTIVE && each.getVersion().getMajor() == 2);
    }

    @Test
    void aDeploymentRefreshesNoBundleThatSomeoneElseUpdates() throws Exception {
        byte[] jar = manifestOnly("Bundle-SymbolicName: exporter|Export-Package: shared");
        Bundle exporter = container.start(jar);
        container.start(manifestOnly("Bundle-SymbolicName: importer|Import-Package: shared"));
        exporter.update(new ByteArrayInputStream(jar));

        deploy.byRename("other.jar", manifestOnly("Bundle-SymbolicName: other"));
        log.await("other.jar is deployed");

        assertThat(container.context().getBundle().adapt(FrameworkWiring.class).getRemovalPendingBundles())
                .containsExactly(exporter);
    }

    @Test
    void deletingAJarThatReplacedABundleOfTheDistributionRestoresThatOne() throws Exception {
        Script.DECLARATIONS.put("spare", inJava("spare"));
        Path own = Files.write(
                folder.resolve("spare.jar"),
                new BundleBuilder("spare").containing(FixtureProvider.class).build());
        container.context().installBundle(own.toUri().toString()).start();
        deploy.byRename(
                "spare.jar",
                new BundleBuilder("spare")
                        .containing(FixtureProvider.class)
                        .withHeader("Bundle-Version", "2")
                        .build());
        log.await("spare.jar is deployed");
        deploy.byRename("spare.jar", manifestOnly("Bundle-SymbolicName: spare"));
        log.await("the earlier spare is back");

        deploy.remove("spare.jar");
        log.await("spare.jar is withdrawn");

        assertThat(bundle("spare").getVersion().getMajor()).isZero();
        assertThat(resolver.awaitBackend("spare").state()).isEqualTo(BackendStatus.State.AVAILABLE);
    }
}
