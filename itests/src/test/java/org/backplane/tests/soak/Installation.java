package org.backplane.tests.soak;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.felix.gogo.runtime.CommandSessionImpl;
import org.apache.felix.gogo.runtime.activator.Activator;
import org.apache.felix.gogo.runtime.threadio.ThreadIOImpl;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.threadio.ThreadIO;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.Requirement;
import org.backplane.api.Setting;
import org.backplane.ascend.Hccl;
import org.backplane.collective.Collectives;
import org.backplane.device.Accelerator;
import org.backplane.device.spi.Submission;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Script;
import org.backplane.fixture.backend.FixtureProvider;
import org.backplane.fixture.errors.ImportedFailure;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.Container;
import org.backplane.transfer.TransferAgents;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.util.tracker.ServiceTracker;

/**
 * A framework with every backend, two fixture backends and a kernel bundle, and a server's deployers, shell and monitor.
 *
 * <p>The contracts' classes come from the class path, so that callers can name them. {@code Checksum} alone is wired as
 * in production, so a refresh of its bundle makes new classes.
 */
final class Installation implements AutoCloseable {
    /** A fixture backend whose library is a file, and one whose bundle carries it. */
    static final String CALC = "calc";

    static final String CARRIED = "carried";

    /** The modules: two that are loaded by name, and one in a kernel bundle. */
    static final String PLAIN = "plain";

    static final String LINKED = "linked";
    static final String DEPLOYED = "deployed";

    /** The backends of the stateful contracts' lasting services. */
    static final List<String> HOMES = List.of("cuda", "nccl", "nixl");

    static final List<String> API_BUNDLES = List.of(
            "device-api",
            "collective-api",
            "nvidia-api",
            "ascend-api",
            "transfer-api",
            "module-api",
            "example-checksum-api");

    /** The built bundle of each backend. */
    private static final Map<String, String> BUILT = new TreeMap<>(Map.ofEntries(
            Map.entry("host", "device-host"),
            Map.entry("host-collective", "collective-host"),
            Map.entry("cuda", "nvidia-cuda"),
            Map.entry("cudart", "nvidia-cudart"),
            Map.entry("cudnn", "nvidia-cudnn"),
            Map.entry("nvrtc", "nvidia-nvrtc"),
            Map.entry("kernels", "nvidia-kernels"),
            Map.entry("nccl", "nvidia-nccl"),
            Map.entry("ascend", "ascend-runtime"),
            Map.entry("hccl", "ascend-hccl"),
            Map.entry("local-transfer", "transfer-local"),
            Map.entry("nixl", "transfer-nixl"),
            Map.entry("mooncake", "transfer-mooncake"),
            Map.entry("modules", "module-tvm-ffi"),
            Map.entry("tvm-ffi", "module-tvm-ffi"),
            Map.entry("zlib", "example-checksum-zlib"),
            Map.entry("java-checksum", "example-checksum-java")));

    private static final List<String> SERVER_BUNDLES = List.of(
            "org.apache.felix.gogo.runtime",
            "org.apache.felix.fileinstall",
            "backplane-deploy",
            "backplane-module-deploy",
            "backplane-monitor",
            "backplane-shell");

    private static final Map<String, String> DEPENDENT_OF =
            Map.of("host", "host-collective", "cuda", "nccl", "ascend", "hccl");

    final Libraries libraries;
    final Container container;
    final BackendResolver resolver;
    final ServerShell shell;

    /** Held through a departure, and while two ranks join: if it came between them, the first would wait out its time. */
    final Lock departures = new ReentrantLock(true);

    private final Map<String, Bundle> bundles = new TreeMap<>();
    private final Map<String, List<byte[]>> jars = new HashMap<>();
    private final Map<String, ServiceTracker<Object, Object>> trackers = new ConcurrentHashMap<>();
    private final Map<String, String> configured = new HashMap<>();
    private final Configuration configuration;

    Installation(Libraries libraries) throws Exception {
        this.libraries = libraries;
        Map<String, String> settings = libraries.settings();
        settings.put("backplane.cache", libraries.folder().resolve("disk").toString());
        settings.put("backplane.state", libraries.folder().resolve("disk/state").toString());
        settings.put("backplane.prefer", String.join(",", HOMES));
        settings.put("backplane.isolate", "module:" + Deployments.ISOLATED);
        settings.put("backplane.stats", "true");
        settings.put(
                "felix.fileinstall.dir", libraries.folder().resolve("unwatched").toString());
        container = new Container(
                libraries.folder(),
                settings,
                Calculator.class,
                Accelerator.class,
                Submission.class,
                Collectives.class,
                Cuda.class,
                CudaRuntime.class,
                Cudnn.class,
                Hccl.class,
                TransferAgents.class,
                Modules.class,
                ConfigurationAdmin.class,
                CommandProcessor.class,
                CommandSessionImpl.class,
                ThreadIO.class,
                ThreadIOImpl.class,
                Activator.class);
        resolver = container.resolver();
        container.built("org.apache.felix.configadmin");
        configuration = container.service(ConfigurationAdmin.class).getConfiguration(Setting.PID, "?");
        for (String api : API_BUNDLES) {
            container.built("backplane-" + api);
        }
        for (Map.Entry<String, String> backend : BUILT.entrySet()) {
            bundles.put(backend.getKey(), container.built("backplane-" + backend.getValue()));
        }
        startFixtures();
        for (BackendStatus status : resolver.awaitBackends()) {
            assertThat(status.state())
                    .as("%s: %s", status.name(), status.findings())
                    .isEqualTo(BackendStatus.State.AVAILABLE);
        }
        service(Modules.class).load(PLAIN, libraries.plain(1));
        service(Modules.class).load(LINKED, libraries.linked(1));
        for (String artifact : SERVER_BUNDLES) {
            container.built(artifact);
        }
        shell = new ServerShell(container.context(), libraries.folder().resolve("server"));
    }

    private void startFixtures() throws Exception {
        container.start(new BundleBuilder("fixture.api")
                .exporting(Calculator.class)
                .exporting(ImportedFailure.class)
                .build());
        Library library = Library.named(Libraries.CALCULATOR).withLifetime(Library.Lifetime.UNLOADABLE);
        Script.DECLARATIONS.put(
                CALC,
                Declaration.of(CALC, Calculator.class).withLibrary(library).withRanking(1));
        Script.DECLARATIONS.put(
                CARRIED, Declaration.of(CARRIED, Calculator.class).withLibrary(library));
        for (int version = 1; version <= Libraries.VERSIONS; version++) {
            addJar(CALC, new BundleBuilder(CALC).containing(FixtureProvider.class));
            addJar(
                    CARRIED,
                    new BundleBuilder(CARRIED)
                            .containing(FixtureProvider.class)
                            .carrying(libraries.calculator(version)));
            addJar(
                    DEPLOYED,
                    new BundleBuilder(DEPLOYED)
                            .withHeader(KernelModule.HEADER, DEPLOYED + ";library=libplain.so")
                            .carrying(libraries.plain(version)));
        }
        for (String name : List.of(CALC, CARRIED, DEPLOYED)) {
            bundles.put(name, container.start(jars.get(name).getFirst()));
        }
    }

    private void addJar(String name, BundleBuilder builder) throws Exception {
        jars.computeIfAbsent(name, _ -> new ArrayList<>()).add(builder.build());
    }

    List<String> backends() {
        return bundles.keySet().stream().filter(name -> !name.equals(DEPLOYED)).toList();
    }

    Bundle bundleOf(String backend) {
        return bundles.get(backend);
    }

    /** Returns the backends that leave when these bundles stop. */
    Set<String> leavingWith(Collection<Bundle> stopped) {
        return backends().stream()
                .filter(backend -> stopped.contains(bundleOf(backend)))
                .flatMap(backend -> withDependents(backend).stream())
                .collect(toCollection(TreeSet::new));
    }

    static Set<String> withDependents(String backend) {
        return Stream.concat(Stream.of(backend), Stream.ofNullable(DEPENDENT_OF.get(backend)))
                .collect(toCollection(TreeSet::new));
    }

    /** Updates a fixture to this version, and any other bundle to itself. */
    void update(String name, int version) throws BundleException {
        bundleOf(name)
                .update(
                        jars.containsKey(name)
                                ? new ByteArrayInputStream(jars.get(name).get(version - 1))
                                : null);
    }

    /** Changes one setting in Configuration Admin, which delivers it a moment later. Null removes it. */
    synchronized void configure(String key, String value) throws IOException {
        configured.compute(key, (_, _) -> value);
        configuration.update(FrameworkUtil.asDictionary(Map.copyOf(configured)));
    }

    <T> T service(Class<T> contract) throws InterruptedException {
        return contract.cast(service(contract.getName()));
    }

    /** Returns a lasting service, and waits for it while its contract's bundle is refreshed. */
    Object service(String contract) throws InterruptedException {
        ServiceTracker<Object, Object> tracker = trackers.computeIfAbsent(contract, _ -> {
            ServiceTracker<Object, Object> made = new ServiceTracker<>(container.context(), contract, null);
            made.open(true);
            return made;
        });
        return tracker.waitForService(0);
    }

    /** Returns a contract on one backend, with no fail-over. */
    <T> T on(String backend, Class<T> contract) {
        return resolver.resolve(contract, Requirement.any().backend(backend));
    }

    @Override
    public void close() throws BundleException {
        shell.close();
        container.close();
    }
}
