package org.backplane.tests.soak;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.device.Accelerator;
import org.backplane.module.Modules;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.testkit.Container;

/**
 * Kills a JVM that writes every cache at once, and starts the next on what it has left: verdicts, private copies, the
 * probes' classes, compiled kernels and the operator's choices.
 */
final class Kills {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final String WRITING = "writing";
    private static final int KERNELS = 1_000_000;

    private final Libraries libraries;
    private final Container container;
    private final BackendResolver resolver;

    static void run(Path folder, int kills, Random random) throws Exception {
        for (int start = 0; start <= kills; start++) {
            List<String> arguments = List.of(folder.toString(), Integer.toString(start));
            Process process = new ProcessBuilder(Jvm.command(Kills.class, Jvm.LIGHT, arguments))
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .start();
            List<ProcessHandle> probes;
            try {
                awaitWriting(process, start);
                Thread.sleep(start < kills ? random.nextInt(1500) : 0);
                assertThat(process.isAlive())
                        .withFailMessage(() -> "a JVM failed while it wrote: " + rest(process))
                        .isTrue();
                probes = process.descendants().toList();
            } finally {
                process.destroyForcibly().waitFor();
            }
            awaitEnd(probes);
        }
    }

    private static void awaitWriting(Process process, int start) throws InterruptedException {
        // The JVM itself announces the options that it takes from the environment.
        CompletableFuture<String> first = CompletableFuture.supplyAsync(() -> process.inputReader()
                .lines()
                .filter(line -> !line.contains("Picked up "))
                .findFirst()
                .orElse("it printed nothing"));
        String line = first.completeOnTimeout("it hangs", PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
        if (!line.equals(WRITING)) {
            process.waitFor(10, TimeUnit.SECONDS); // For the rest of its report.
            process.toHandle().destroyForcibly();
            throw new AssertionError("the start after " + start + " kills failed: " + line + "\n" + rest(process));
        }
    }

    private static String rest(Process process) {
        return process.inputReader().lines().collect(joining("\n"));
    }

    /** A probe must not outlive the JVM that started it. One that has ended has no command, also before it is reaped. */
    private static void awaitEnd(List<ProcessHandle> probes) throws InterruptedException {
        Instant limit = Instant.now().plus(PATIENCE);
        while (probes.stream().anyMatch(probe -> probe.info().command().isPresent())) {
            assertThat(Instant.now()).as("a probe outlives its killed parent").isBefore(limit);
            Thread.sleep(10);
        }
    }

    /** Takes the soak's folder, and the number of earlier starts. */
    public static void main(String[] arguments) throws Exception {
        Jvm.followParent();
        Thread.setDefaultUncaughtExceptionHandler((_, e) -> fail(e));
        Watchdog.onWarning(Kills::fail);
        Kills jvm = new Kills(new Libraries(Path.of(arguments[0])));
        int earlier = Integer.parseInt(arguments[1]);
        jvm.check(earlier);
        System.out.println(WRITING);
        jvm.write();
    }

    private static void fail(Throwable cause) {
        cause.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private Kills(Libraries libraries) throws Exception {
        this.libraries = libraries;
        Path folder = libraries.folder().resolve("killed");
        Map<String, String> settings = libraries.settings();
        settings.put("backplane.state", folder.resolve("state").toString());
        container = new Container(folder, settings, Accelerator.class, Nvrtc.class, Modules.class);
        for (String bundle : List.of(
                "device-api",
                "nvidia-api",
                "nvidia-nvrtc",
                "nvidia-kernels",
                "module-api",
                "module-tvm-ffi",
                "example-checksum-api",
                "example-checksum-java",
                "example-checksum-zlib",
                "device-host")) {
            container.built("backplane-" + bundle);
        }
        resolver = container.resolver();
    }

    private void check(int earlier) throws Exception {
        if (earlier == 0) {
            resolver.disable("java-checksum");
        }
        for (BackendStatus status : resolver.awaitBackends()) {
            assertThat(status.state())
                    .as("%s: %s", status.name(), status.findings())
                    .isEqualTo(
                            status.name().equals("java-checksum")
                                    ? BackendStatus.State.DISABLED
                                    : BackendStatus.State.AVAILABLE);
        }
        Path state = libraries.folder().resolve("killed/state");
        Files.writeString(state.resolve("choices.properties." + Integer.MAX_VALUE), "half writ");
        resolver.prefer("zlib");
        assertThat(state.toFile().list()).containsExactly("choices.properties");
        loadModule(0);
        KernelManager.Build build = build(0);
        assertThat(build.cached())
                .as("the first start's kernel is in the cache")
                .isEqualTo(earlier > 0);
        if (Files.exists(fresh())) {
            resolver.swap("zlib", fresh());
        }
        // The kernel that was being stored is among these.
        for (int kernel = 1; build(kernel).cached(); ) {
            kernel++;
        }
    }

    private void write() {
        repeat(turn -> resolver.prefer(turn % 2 == 0 ? "zlib" : "host"));
        repeat(this::build);
        repeat(this::loadModule);
        repeat(_ -> resolver.swap("zlib", Libraries.replace(fresh(), libraries.zlib(1))));
    }

    private Path fresh() {
        return libraries.in("fresh", "libz.so.1");
    }

    private void loadModule(int turn) {
        int version = 1 + turn % 2;
        Modules modules = container.service(Modules.class);
        modules.load("plain", libraries.plain(version));
        assertThat(LibraryWork.versionOf(modules, "plain")).isEqualTo(version);
    }

    private KernelManager.Build build(int kernel) {
        KernelManager.Build build = container.service(KernelManager.class).build(LibraryWork.storing(KERNELS + kernel));
        LibraryWork.assertStores(build.program(), KERNELS + kernel);
        return build;
    }

    private interface Turn {
        void run(int turn) throws Exception;
    }

    private static void repeat(Turn work) {
        Thread.ofPlatform().start(() -> {
            try {
                for (int turn = 0; ; turn++) {
                    work.run(turn);
                }
            } catch (Exception e) {
                fail(e);
            }
        });
    }
}
