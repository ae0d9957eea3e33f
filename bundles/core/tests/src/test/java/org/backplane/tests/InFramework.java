package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.backplane.api.BackendEvent;
import org.backplane.api.BackendListener;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.GenerationStatus;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Device;
import org.backplane.fixture.Script;
import org.backplane.fixture.backend.FixtureProvider;
import org.backplane.fixture.errors.ImportedFailure;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.Bundle;

/** The base of tests that run fixture backends in a real framework. */
abstract class InFramework {
    static final String LIBRARY = "libcalculator.so";
    static final Library UNLOADABLE = Library.named(LIBRARY).withLifetime(Library.Lifetime.UNLOADABLE);
    /** So long that a test which waits for it runs into its own time limit. */
    static final String FOREVER = "1h";

    @TempDir
    Path folder;

    Container container;
    BackendResolver resolver;
    Calculator calculator;
    final BlockingQueue<BackendEvent> events = new LinkedBlockingQueue<>();

    /** Starts the framework and the contracts' bundle, with settings as keys and values in turn. */
    void start(String... settings) throws Exception {
        Map<String, String> map = new HashMap<>();
        for (int i = 0; i < settings.length; i += 2) {
            map.put(settings[i], settings[i + 1]);
        }
        Script.reset();
        container = new Container(folder, map, Calculator.class);
        container.context().registerService(BackendListener.class, events::add, null);
        container.start(new BundleBuilder("fixture.api")
                .exporting(Calculator.class)
                .exporting(ImportedFailure.class)
                .build());
        resolver = container.resolver();
        calculator = container.service(Calculator.class);
    }

    @AfterEach
    void stopFramework() throws Exception {
        if (container != null) {
            container.close();
        }
    }

    static Declaration inJava(String name) {
        return Declaration.of(name, Calculator.class, Device.class);
    }

    static Declaration withLibrary(String name) {
        return inJava(name).withLibrary(UNLOADABLE);
    }

    byte[] jar(String symbolicName, Declaration declaration, Path... carried) throws Exception {
        Script.DECLARATIONS.put(symbolicName, declaration);
        BundleBuilder builder = new BundleBuilder(symbolicName).containing(FixtureProvider.class);
        Stream.of(carried).forEach(builder::carrying);
        return builder.build();
    }

    /** Starts a backend's bundle, and does not wait for it to load. */
    Bundle install(Declaration declaration, Path... carried) throws Exception {
        return container.start(jar(declaration.name(), declaration, carried));
    }

    /** Starts a backend's bundle, and waits until it is available. */
    Bundle available(Declaration declaration, Path... carried) throws Exception {
        Bundle bundle = install(declaration, carried);
        BackendStatus status = resolver.awaitBackend(declaration.name());
        assertThat(status.state()).as("%s", status.findings()).isEqualTo(BackendStatus.State.AVAILABLE);
        return bundle;
    }

    void update(Bundle bundle, Path... carried) throws Exception {
        String name = bundle.getSymbolicName();
        bundle.update(new ByteArrayInputStream(jar(name, Script.DECLARATIONS.get(name), carried)));
    }

    /** Compiles the fixture library into a folder of its own. */
    Path library(int id, String... flags) throws Exception {
        return compile(folder.resolve("v" + id).resolve(LIBRARY), id, flags);
    }

    static Path compile(Path file, int id, String... flags) throws Exception {
        Needs.cCompiler();
        String[] all = Stream.concat(Stream.of("-DID=" + id), Stream.of(flags)).toArray(String[]::new);
        return CCompiler.compile("calculator.c", file, all).toRealPath();
    }

    List<GenerationStatus.State> generations(String backend) {
        return resolver.awaitBackend(backend).generations().stream()
                .map(GenerationStatus::state)
                .toList();
    }

    void awaitEvent(Predicate<BackendEvent> wanted) throws InterruptedException {
        while (!wanted.test(events.take())) {
            // Earlier events are of no interest.
        }
    }

    void awaitGeneration(String backend, long id, GenerationStatus.State state) throws InterruptedException {
        awaitEvent(event -> event instanceof BackendEvent.GenerationChanged(String name, GenerationStatus generation)
                && name.equals(backend)
                && generation.id() == id
                && generation.state() == state);
    }
}
