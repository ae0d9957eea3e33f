package org.backplane.tests.soak;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.soak.Installation.CALC;
import static org.backplane.tests.soak.Installation.LINKED;
import static org.backplane.tests.soak.Installation.PLAIN;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.fixture.Calculator;
import org.backplane.module.Modules;
import org.backplane.nvidia.Nvrtc;

/** The operator who changes libraries: by command, by setting, by overwriting their files, and for bad ones. */
final class Swaps {
    static final String COUNT = "swaps of ";

    private static final List<Excuse> OF_MODULES =
            Excuse.all(Excuse.REFUSALS, Excuse.ofObjects("modules"), Excuse.ofName("modules", "there is no module"));

    private final Installation installation;
    private final Libraries libraries;
    private final Callers callers;
    private final Referee referee;
    private final Random random;
    private final Calculator calc;
    private final Deck<Runnable> swaps;
    private final Deck<Runnable> probed;
    private final Deck<String> reloaded;
    private final Deck<Libraries.Bad> bad;
    private final Map<String, Integer> turns = new HashMap<>();
    private int configured = 1;

    Swaps(Installation installation, Callers callers, Referee referee, Random random) {
        this.callers = callers;
        this.installation = installation;
        this.libraries = installation.libraries;
        this.referee = referee;
        this.random = random;
        this.calc = installation.on(CALC, Calculator.class);
        this.bad = new Deck<Libraries.Bad>(random).withEach(libraries.bad());
        this.reloaded = new Deck<String>(random).withEach(installation.backends());
        this.swaps = new Deck<Runnable>(random)
                .with(78, this::swapCalculator)
                .with(1, this::swapBySetting)
                .with(12, () -> swapFile("zlib", libraries.zlib(1 + turn("zlib", 2))))
                .with(3, () -> swapModule(PLAIN))
                .with(2, () -> swapModule(LINKED))
                .with(1, this::overwriteModule)
                .with(1, () -> swapFile("cudart", libraries.cudart(12 + turn("cudart", 2))))
                .with(1, this::swapNccl)
                .with(1, this::swapNvrtc)
                .with(2, this::reload);
        // Each of these may start a probe, which takes as long as a hundred swaps.
        this.probed = new Deck<Runnable>(random)
                .with(5, this::offerBadLibrary)
                .with(1, this::offerBadModule)
                .with(1, this::replaceFile)
                .with(1, this::killProbe);
    }

    void round() {
        int extra = random.nextInt(swaps.size());
        for (int step = 0; step < swaps.size(); step++) {
            swaps.next().run();
            if (step == extra) {
                probed.next().run();
            }
        }
    }

    /** Returns 0 to one less than the count, and never the same twice in a row. */
    private int turn(String subject, int count) {
        int step = 1 + random.nextInt(count - 1);
        return turns.compute(subject, (_, last) -> (requireNonNullElse(last, 0) + step) % count);
    }

    private int nextVersion(String subject) {
        return 1 + turn(subject, Libraries.VERSIONS);
    }

    /** The first word of the text is the backend or the module. */
    private void swap(String subject, List<Excuse> excuses, Referee.Action action) {
        callers.wake(Set.of(subject.split("[ ,]", 2)[0]));
        if (referee.attempt("a swap of " + subject, excuses, action)) {
            referee.count(COUNT + subject);
        }
    }

    private void swapCalculator() {
        int version = nextVersion(CALC);
        swap(CALC, Excuse.ofCommand(CALC), () -> swapCalculator(libraries.calculator(version), version));
    }

    private void swapCalculator(Path file, int version) {
        installation.resolver.swap(CALC, file);
        assertThat(calc.libraryId()).as("the library after a swap").isEqualTo(version);
    }

    private void swapFile(String backend, Path file) {
        swap(backend, Excuse.ofCommand(backend), () -> {
            // A departure may follow at once, and then there is no path to see.
            installation
                    .resolver
                    .swap(backend, file)
                    .path()
                    .ifPresent(path -> assertThat(path).isEqualTo(file));
        });
    }

    /** Not while two ranks join: they meet in the stand-in's own memory, where real ones meet on a socket. */
    private void swapNccl() {
        installation.departures.lock();
        try {
            swapFile("nccl", libraries.nccl(1 + turn("nccl", 2)));
        } finally {
            installation.departures.unlock();
        }
    }

    private void swapNvrtc() {
        int major = 13 - turn("nvrtc", 2);
        swap("nvrtc", Excuse.ofCommand("nvrtc"), () -> {
            installation.resolver.swap("nvrtc", libraries.nvrtc(major));
            assertThat(installation.service(Nvrtc.class).version().major()).isEqualTo(major);
        });
    }

    /** The only swap that a library which exists once per process, or a backend in Java, can have. */
    private void reload() {
        String backend = reloaded.next();
        callers.wake(Set.of(backend));
        if (referee.attempt(
                "a reload of " + backend, Excuse.ofCommand(backend), () -> installation.resolver.reload(backend))) {
            referee.count("reloads");
        }
    }

    /** Nothing answers a change of a setting, so this watches for a file that is in use for no other reason. */
    private void swapBySetting() {
        configured = 3 - configured;
        Path file = libraries.configured(configured);
        swap(CALC + ", by its setting", Excuse.REFUSALS, () -> {
            installation.configure("backplane.calc.library", file.toString());
            do {
                Thread.sleep(40);
            } while (installation.resolver.backends().stream().noneMatch(status -> serves(status, file)));
        });
    }

    /** Throws if the file was tried and refused. */
    private static boolean serves(BackendStatus status, Path file) {
        boolean loaded = status.path().equals(Optional.of(file));
        if (!loaded
                && status.tried().stream().anyMatch(attempt -> attempt.path().equals(file.toString()))) {
            throw new BackendUnavailableException(status.name(), status.findings());
        }
        return loaded;
    }

    private void swapModule(String name) {
        int version = nextVersion(name);
        Path file = name.equals(PLAIN) ? libraries.plain(version) : libraries.linked(version);
        swap(name + ", a module", Excuse.all(OF_MODULES, Excuse.ofCalls("tvm-ffi")), () -> load(name, file, version));
    }

    private void load(String name, Path file, int version) throws InterruptedException {
        Modules modules = installation.service(Modules.class);
        long start = System.nanoTime();
        modules.load(name, file);
        int answer = LibraryWork.versionOf(modules, name);
        // After a departure the other operator loads a version too.
        if (!referee.hasDeparted("modules", start)) {
            assertThat(answer).as("the module after a swap").isEqualTo(version);
        }
    }

    /** Writes into the file that a loaded module came from: its content, and once that is loaded, garbage. */
    private void overwriteModule() {
        int version = nextVersion(PLAIN);
        Path file = libraries.in("overwritten", "libplain.so");
        swap(PLAIN + ", a module whose file is then overwritten", OF_MODULES, () -> {
            load(PLAIN, Libraries.write(file, Files.readAllBytes(libraries.plain(version))), version);
            Libraries.write(file, new byte[100]);
            assertThat(LibraryWork.versionOf(installation.service(Modules.class), PLAIN))
                    .isBetween(1, Libraries.VERSIONS);
        });
    }

    /** Renames a new file over one that may be loaded. It then has to be probed. */
    private void replaceFile() {
        for (int time = 0; time < 2; time++) {
            int version = nextVersion(CALC);
            swap(
                    CALC + ", to a file renamed over the last",
                    Excuse.ofCommand(CALC),
                    () -> swapCalculator(replaced(version), version));
        }
    }

    private Path replaced(int version) throws IOException {
        return Libraries.replace(libraries.in("replaced", Libraries.CALCULATOR), libraries.calculator(version));
    }

    /** A killed probe may refuse the swap, and must not count against the file afterwards. */
    private void killProbe() {
        int version = nextVersion(CALC);
        int delay = random.nextInt(400);
        referee.attempt("killing a probe", List.of(), () -> {
            Path file = replaced(version);
            Thread swapping = Thread.ofPlatform()
                    .start(() -> swap(CALC, Excuse.ofCommand(CALC), () -> swapCalculator(file, version)));
            while (!swapping.join(Duration.ofMillis(10))) {
                Optional<ProcessHandle> probe = ProcessHandle.current()
                        .children()
                        .filter(Swaps::isProbe)
                        .findAny();
                if (probe.isPresent() && !swapping.join(Duration.ofMillis(delay))) {
                    try (var _ = referee.open(Disturbance.KILLED_PROBE, Set.of())) {
                        if (probe.get().destroyForcibly()) {
                            referee.count("probes killed");
                        }
                        swapping.join();
                    }
                }
            }
            swap(CALC, Excuse.ofCommand(CALC), () -> swapCalculator(file, version));
        });
    }

    private static boolean isProbe(ProcessHandle child) {
        return child.info()
                .commandLine()
                .filter(line -> line.endsWith(".ProbeChild"))
                .isPresent();
    }

    private void offerBadLibrary() {
        Libraries.Bad offered = bad.next();
        referee.attempt("offering " + offered, Excuse.ofCommand(CALC), () -> {
            int before = calc.libraryId();
            expectRefusal(offered, () -> installation.resolver.swap(CALC, offered.file()));
            assertThat(calc.libraryId()).as("the library after a refusal").isEqualTo(before);
        });
    }

    private void offerBadModule() {
        Libraries.Bad offered = bad.next();
        // The others are libraries, and would be refused for having no kernel before their own fault shows.
        if (Set.of(Finding.Code.NOT_FOUND, Finding.Code.NOT_A_LIBRARY, Finding.Code.TRUNCATED)
                .contains(offered.code())) {
            referee.attempt(
                    "offering the module " + offered,
                    OF_MODULES,
                    () -> expectRefusal(
                            offered, () -> installation.service(Modules.class).load(PLAIN, offered.file())));
        }
    }

    private void expectRefusal(Libraries.Bad offered, Referee.Action swap) throws Exception {
        try {
            swap.run();
        } catch (BackendUnavailableException e) {
            if (e.findings().stream().noneMatch(finding -> finding.code() == offered.code())) {
                throw e;
            }
            referee.count("bad libraries refused");
            return;
        }
        throw new AssertionError("it was taken");
    }
}
