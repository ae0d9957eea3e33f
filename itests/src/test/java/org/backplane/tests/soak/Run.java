package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.backplane.fixture.Script;
import org.backplane.tests.support.StandIns;
import org.osgi.framework.FrameworkEvent;

/**
 * The JVM that is soaked. In each round the callers work while four threads disturb them, and then the round is judged.
 * What the disturbers do, and in which order, follows from the seed.
 */
final class Run {
    /** Its exit status when it has found and printed a fault. Any but these two and 0 is a crash. */
    static final int FOUND_A_FAULT = 3;

    /** Its exit status when growth was its only fault, which leaves the later checks worth making. */
    static final int GREW = 4;

    private static final int FULL_SWAPS = 10_000;
    private static final int FULL_UPDATES = 1_000;
    private static final Duration LONGEST_FULL_RUN = Duration.ofHours(1);
    private static final int FAULTS_SHOWN = 5;

    private final Soak.Options options;
    private final Referee referee;
    private final Installation installation;
    private final Random random;
    private final Callers callers;
    private final List<Runnable> disturbers;
    private final long start = System.nanoTime();
    private int rounds;

    private Run(Soak.Options options, Referee referee, Installation installation, SmallDisk disk, PeerJvm peer)
            throws Exception {
        this.options = options;
        this.referee = referee;
        this.installation = installation;
        this.random = new Random(options.seed());
        List<Workload> workloads = new ArrayList<>(new LibraryWork(installation).workloads());
        workloads.addAll(new DeviceWork(installation).workloads());
        workloads.addAll(new TransferWork(installation, peer).workloads());
        Model model = new Model(installation.libraries);
        workloads.addAll(new ServerWork(installation, model).workloads());
        Deployments deployments = new Deployments(installation, model, referee);
        callers = new Callers(workloads, referee);
        disturbers = List.of(
                new Swaps(installation, callers, referee, new Random(random.nextLong()))::round,
                new BundleChanges(installation, deployments, callers, referee, new Random(random.nextLong()))::round,
                new Hazards(installation, disk, peer, callers, referee, new Random(random.nextLong()))::round,
                deployments.disturber(callers, new Random(random.nextLong())));
    }

    /** Takes the soak's folder, and then its options. */
    public static void main(String[] arguments) {
        Jvm.followParent();
        Path folder = Path.of(arguments[0]);
        Soak.Options options = Soak.Options.parse(Arrays.copyOfRange(arguments, 1, arguments.length));
        Referee referee = new Referee();
        Watchdog.start(referee, folder);
        try {
            List<String> overgrown = soak(folder, options, referee);
            overgrown.forEach(name -> System.out.println("This grew by 5% or more: " + name));
            // With the libraries' own exit handlers, which must not crash either.
            System.exit(overgrown.isEmpty() ? 0 : GREW);
        } catch (Throwable e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(FOUND_A_FAULT);
        }
    }

    /** Returns what has grown too much, and throws any other fault. */
    private static List<String> soak(Path folder, Soak.Options options, Referee referee) throws Exception {
        SmallDisk disk = new SmallDisk(folder.resolve("disk"));
        if (!disk.isMounted()) {
            System.out.println("The cache's disk is not filled: this host allows no mount namespace (unshare -rm).");
        }
        AtomicReference<Installation> started = new AtomicReference<>();
        PeerJvm peer = new PeerJvm(folder);
        step(referee, "the start", () -> {
            started.set(new Installation(new Libraries(folder)));
            peer.start();
        });
        Installation installation = started.get();
        installation.container.context().addFrameworkListener(event -> {
            if (event.getType() == FrameworkEvent.ERROR) {
                referee.failed("the framework", System.nanoTime(), event.getThrowable(), List.of());
            }
        });
        List<String> overgrown = new Run(options, referee, installation, disk, peer).playRounds();
        step(referee, "the stop", () -> {
            installation.close();
            peer.close();
            assertNothingMisused();
        });
        return overgrown;
    }

    private List<String> playRounds() throws Exception {
        playUntil(0.5);
        // A shorter run is still loading classes and compiling, so its growth means nothing.
        boolean measured =
                referee.total(Swaps.COUNT) >= FULL_SWAPS / 2 && referee.total(BundleChanges.COUNT) >= FULL_UPDATES / 2;
        Optional<Footprint> halfway = measured ? Optional.of(footprint()) : Optional.empty();
        playUntil(1);
        // Before the report, which loads the JDK's locale data.
        Optional<Footprint> end = measured ? Optional.of(footprint()) : Optional.empty();

        referee.printCounts();
        System.out.printf(
                "In all: %,d swaps, %,d bundle updates and %,d checked uses, in %d rounds and %d s%n",
                referee.total(Swaps.COUNT),
                referee.total(BundleChanges.COUNT),
                referee.total("checked"),
                rounds,
                elapsed().toSeconds());
        if (!measured) {
            System.out.println("Growth is not judged, since this run is shorter than a full one.");
            return List.of();
        }
        end.orElseThrow().printBeside(halfway.orElseThrow());
        return end.orElseThrow().overgrownSince(halfway.orElseThrow());
    }

    /** Plays at least one round. */
    private void playUntil(double share) throws Exception {
        do {
            playRound();
            if (rounds % 5 == 0) {
                Duration busy =
                        ProcessHandle.current().info().totalCpuDuration().orElseThrow();
                System.out.printf(
                        "Round %d after %d s, and %d s of processor time%n",
                        rounds, elapsed().toSeconds(), busy.toSeconds());
            }
            if (options.trend().isPresent() && rounds % options.trend().getAsInt() == 0) {
                System.out.println("After " + referee.total(Swaps.COUNT) + " swaps:");
                footprint().print();
            }
        } while (progress() < share);
    }

    private double progress() {
        if (options.seconds().isPresent()) {
            return elapsed().toMillis() / (1000.0 * options.seconds().getAsInt());
        }
        assertThat(elapsed()).as("the time of a full run").isLessThan(LONGEST_FULL_RUN);
        return Math.min(
                (double) referee.total(Swaps.COUNT) / FULL_SWAPS,
                (double) referee.total(BundleChanges.COUNT) / FULL_UPDATES);
    }

    private Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - start);
    }

    private void playRound() throws InterruptedException {
        rounds++;
        callers.start(random);
        List<Thread> threads = disturbers.stream()
                .map(round -> Thread.ofPlatform().name("soak disturber").start(round))
                .toList();
        for (Thread thread : threads) {
            thread.join();
        }
        callers.finish();
        Script.CLOSED.clear();
        judge(referee, "round " + rounds);
    }

    /** Measures on new generations, and with NVRTC mapped anew, since compiling reads 15 MiB more of its file. */
    private Footprint footprint() throws Exception {
        step(referee, "coming to rest", () -> {
            installation.resolver.swap("nvrtc", installation.libraries.nvrtc(12));
            installation.resolver.swap("nvrtc", installation.libraries.nvrtc(13));
            installation.backends().forEach(installation.resolver::reload);
        });
        return Footprint.measure();
    }

    private static void step(Referee referee, String what, Referee.Action action) {
        referee.attempt(what, List.of(), action);
        judge(referee, what);
    }

    private static void judge(Referee referee, String when) {
        List<Referee.Failure> faults = referee.judge();
        Set<String> seen = new HashSet<>();
        faults.stream()
                .filter(fault -> seen.add(fault.what()))
                .limit(FAULTS_SHOWN)
                .forEach(fault -> System.out.println(referee.describe(fault)));
        if (!faults.isEmpty()) {
            throw new AssertionError("in " + when + ", nothing excuses " + faults.size() + " failures of " + seen);
        }
    }

    /** The stand-ins count what would crash or corrupt on a real device, and what was never released. */
    private static void assertNothingMisused() {
        for (String library : List.of("libcuda.so.1", "libacl_rt.so")) {
            for (String counter : List.of("standin_violations", "standin_live_objects")) {
                assertThat(StandIns.call(library, counter))
                        .as("%s of %s", counter, library)
                        .isZero();
            }
        }
    }
}
