package org.backplane.engine.probe;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.FutureTask;
import org.backplane.api.BackendService;
import org.backplane.api.BackplaneException;
import org.backplane.api.Finding;
import org.backplane.engine.generation.BackendEnvironment;
import org.backplane.engine.generation.Failures;
import org.backplane.engine.generation.GenerationBuilder;
import org.backplane.engine.generation.GenerationResources;
import org.backplane.engine.generation.LoadStep;
import org.backplane.engine.platform.OperatingSystem;
import org.backplane.engine.platform.ProcessMonitor;
import org.backplane.runtime.Threads;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.NativeLoader;

/**
 * The probe's own process: loads a library, runs its backend's check and unloads it, with no OSGi framework.
 *
 * <p>It reports through a file, which it replaces before each stage. So the parent knows what it was doing when it
 * died, and nothing that the library prints can be taken for a report.
 */
final class ProbeChild {

    static final String REQUEST = "request";
    static final String CANNOT_REPORT = "the probe cannot write its report: ";
    static final String REPORT = "report";
    /** With a request's number, the report of a library that has passed in a child that it shares. */
    static final String PASSED = "passed-";

    /** No call outlasts the check here, and the parent has the time limit. */
    private static final Duration DRAIN = Duration.ofDays(1);

    private final OperatingSystem system;
    private final ProcessMonitor process;
    private final NativeLoader loader =
            ServiceLoader.load(NativeLoader.class).findFirst().orElseThrow();
    private final Map<String, BackendService> services = new HashMap<>();

    private final Path folder;
    private Map<String, String> settings = Map.of();
    private boolean checked;
    private int foreignThreads;
    /** What came with the library as it loaded, as against what its backend's calls opened. */
    private List<Path> linked = List.of();

    private List<Path> files = List.of();

    private ProbeChild(OperatingSystem system, Path folder) {
        this.system = system;
        this.process = system.monitorProcess();
        this.folder = folder;
    }

    /** The arguments are the class of the operating system, and the folder with the request. */
    public static void main(String[] arguments) throws Exception {
        ProbeChild child = new ProbeChild(
                Class.forName(arguments[0])
                        .asSubclass(OperatingSystem.class)
                        .getConstructor()
                        .newInstance(),
                Path.of(arguments[1]).toRealPath());
        Threads.start("parent watch", child::exitWithParent);
        List<ProbeRequest> requests = new ArrayList<>();
        try (DataInputStream in = new DataInputStream(
                new FileInputStream(child.folder.resolve(REQUEST).toFile()))) {
            for (int count = in.readInt(); count > 0; count--) {
                requests.add(ProbeRequest.read(in));
            }
        }
        child.runAll(requests);
        child.process.exit();
    }

    /** Goes on to the next request only while each library has passed, and has left nothing of its own loaded. */
    private void runAll(List<ProbeRequest> requests) throws Exception {
        for (int i = 0; i < requests.size(); i++) {
            ProbeRequest request = requests.get(i);
            FutureTask<List<Finding>> run = new FutureTask<>(() -> run(request));
            Threads.start("probe", run);
            report(Verdict.Stage.DONE, run.get());
            if (requests.size() == 1 || !run.get().isEmpty()) {
                return;
            }
            Files.move(folder.resolve(REPORT), folder.resolve(PASSED + i), StandardCopyOption.ATOMIC_MOVE);
            if (!process.newFiles().stream().allMatch(system::isSharedRuntime)) {
                return;
            }
        }
    }

    /** The parent never writes, so the input ends only when the parent does. */
    private void exitWithParent() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException _) {
            // The same news.
        }
        process.exit();
    }

    private List<Finding> run(ProbeRequest request) throws Exception {
        loader.attach("backplane-has-no-such-library"); // Links the loader, so that its time is not the library's.
        settings = request.settings();
        report(Verdict.Stage.LOADING, List.of());
        LoadStep last = request.steps().getLast();
        Path library = request.library();
        GenerationResources resources = new GenerationResources(last.name(), system, () -> DRAIN);
        try {
            for (LoadStep need : request.steps().subList(0, request.steps().size() - 1)) {
                GenerationResources kept = new GenerationResources(need.name(), system, () -> DRAIN);
                kept.open(loader, need);
                build(need, kept, false);
            }
            process.remember();
            foreignThreads = process.foreignThreads();
            resources.open(loader, last);
            linked = process.newFiles();
            if (process.takenHandlers(library).isEmpty()) {
                report(Verdict.Stage.CHECKING, List.of());
                checked = build(last, resources, true);
            }
        } catch (BackplaneException e) {
            return Failures.findingsOf(e, last.name() + " on " + library);
        } finally {
            files = process.newFiles();
        }
        Optional<Finding> taken = process.takenHandlers(library);
        if (taken.isPresent()) {
            return List.of(taken.get());
        }
        return request.unload() ? unload(resources, library) : List.of();
    }

    /** Returns false where the provider cannot run outside a framework. Its check is then left to the JVM. */
    private boolean build(LoadStep step, GenerationResources resources, boolean check) {
        try {
            BackendProvider provider = Class.forName(step.provider())
                    .asSubclass(BackendProvider.class)
                    .getConstructor()
                    .newInstance();
            GenerationBuilder builder = new GenerationBuilder(
                    provider.declare(), services, loader, resources, BackendEnvironment.ofProbe(settings, system));
            builder.open(provider);
            if (check) {
                runChecks(builder);
            }
            services.put(step.name(), builder.asService());
            return true;
        } catch (BackplaneException e) {
            throw e;
        } catch (Throwable needsTheFramework) {
            return false;
        }
    }

    /** A missing class or injected field is the lack of a framework. Anything else is the check's answer. */
    private static void runChecks(GenerationBuilder builder) {
        try {
            builder.runChecks();
        } catch (BackplaneException | LinkageError | NullPointerException e) {
            throw e;
        } catch (RuntimeException | AssertionError e) {
            throw new BackplaneException(e.toString());
        }
    }

    private List<Finding> unload(GenerationResources resources, Path library) throws Exception {
        report(Verdict.Stage.UNLOADING, List.of());
        resources.allowUnloading();
        resources.discard("the probe is over");
        resources.lifecycle().ended().get();
        List<String> signals = process.newHandlers();
        if (!signals.isEmpty()) {
            return List.of(Probe.cannotUnload(
                    library + " leaves its handler of " + String.join(" and ", signals) + " behind"));
        }
        // A thread may belong to another library that stays, as the CUDA driver does once something has opened it.
        boolean othersStay =
                process.newFiles().stream().anyMatch(file -> !linked.contains(file) && !system.isSharedRuntime(file));
        return !othersStay && hasNewThreads()
                ? List.of(Probe.cannotUnload(library + " leaves a thread running"))
                : List.of();
    }

    /** Gives threads that are ending a moment. */
    private boolean hasNewThreads() throws InterruptedException {
        for (int attempt = 0; attempt < 50; attempt++) {
            if (process.foreignThreads() <= foreignThreads) {
                return false;
            }
            Thread.sleep(10);
        }
        return true;
    }

    private void report(Verdict.Stage stage, List<Finding> findings) throws IOException {
        Path next = folder.resolve(REPORT + ".next");
        try (DataOutputStream out =
                new DataOutputStream(new BufferedOutputStream(new FileOutputStream(next.toFile())))) {
            new Verdict(stage, checked, findings, files, true).write(out);
        } catch (IOException e) {
            // As on a full disk. The parent must not take this end for the library's doing.
            System.out.println(CANNOT_REPORT + e.getMessage());
            process.exit();
        }
        Files.move(next, folder.resolve(REPORT), StandardCopyOption.ATOMIC_MOVE);
    }
}
