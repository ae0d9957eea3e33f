package org.backplane.deploy.folder;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.runtime.Deadline;
import org.backplane.runtime.Log;
import org.backplane.runtime.Refusals;
import org.backplane.runtime.Threads;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;

/**
 * Has each target served by the best of its files: the newest that is not refused, or else the last contents that were
 * accepted. A target is uninstalled only when it has no file at all.
 *
 * <p>One thread scans and decides, and owns all state. Installations run beside it, and report through its queue. The
 * public methods are thread-safe.
 */
public final class Deployer implements Refusals, AutoCloseable {
    /** The property of the launcher's service that says which kind of file it wants deployed. */
    public static final String KIND = "backplane.deploy.kind";

    private static final String FOLDERS = "backplane.deploy.folders";

    /** How long the start waits for files that are still being written. */
    private static final Duration FIRST_ROUND = Duration.ofSeconds(2);

    /** A refusal, and the number of changes that had happened when its try began. */
    private record Refused(Refusal refusal, long changes) {}

    private static final class Target {
        /** The last contents that were accepted, in this run or an earlier one. */
        @Nullable
        Snapshot accepted;

        /** Whether the installer is known to have those in service. */
        boolean installed;

        /** What the installer is working on. */
        @Nullable
        Snapshot inProgress;

        boolean uninstalling;
        Set<Snapshot> reportedStandingBy = Set.of();

        /** The files that it has had, until their deletion has taken effect and is logged. */
        final Set<Path> files = new HashSet<>();
    }

    private final Installer installer;
    private final SnapshotStore store;
    private final ServiceRegistration<Refusals> registration;
    private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
    private final Map<Path, FolderScanner> scanners = new LinkedHashMap<>();
    private final Map<String, Target> targets = new TreeMap<>();
    private final Map<Snapshot, Refused> refused = new HashMap<>();
    private final Set<Path> seen = new HashSet<>();
    private final List<CompletableFuture<Boolean>> awaitingRest = new ArrayList<>();
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private long changes;
    private long reinstallations;
    private Deadline firstRound = Deadline.after(FIRST_ROUND);
    private volatile List<Finding> findings = List.of();
    private volatile boolean closed;

    /**
     * Starts a deployer that watches nothing yet.
     *
     * @param kind names the files in the plural, such as {@code kernels}
     */
    public Deployer(BundleContext context, String kind, Installer installer) throws IOException {
        this.installer = installer;
        this.store = SnapshotStore.open(context, kind);
        this.registration = context.registerService(Refusals.class, this, null);
        Threads.start("watch " + kind, this::run);
    }

    /**
     * Watches the folders that the launcher asks for. Its service is of JDK types, since it shares no class with bundles.
     *
     * @param launcher takes the future that tells when what is in the folders now has taken effect
     */
    public void watchFor(Consumer<Future<?>> launcher, Map<String, Object> properties) {
        launcher.accept(watch(List.of((Path[]) requireNonNull(properties.get(FOLDERS)))));
    }

    /** Adds folders. The result completes when what is in them now has been installed or refused. */
    public Future<?> watch(List<Path> folders) {
        CompletableFuture<Boolean> atRest = new CompletableFuture<>();
        events.add(() -> {
            for (Path folder : folders) {
                scanners.computeIfAbsent(folder, _ -> {
                    firstRound = Deadline.after(FIRST_ROUND);
                    return new FolderScanner(
                            folder, file -> installer.targetOf(file).isPresent(), store);
                });
            }
            awaitingRest.add(atRest);
        });
        return atRest.applyToEither(stopped, done -> done);
    }

    /** Gives the files that lacked something another try. */
    public void retry() {
        events.add(() -> changes++);
    }

    /** Does so too, and has the installer confirm every target, since it may have lost them. */
    public void reinstall() {
        events.add(() -> {
            changes++;
            reinstallations++;
            targets.values().forEach(target -> target.installed = false);
        });
    }

    @Override
    public List<Finding> refusals() {
        return findings;
    }

    private void run() {
        store.accepted()
                .forEach((name, snapshot) -> targets.computeIfAbsent(name, _ -> new Target()).accepted = snapshot);
        try {
            for (boolean due = false; !closed; ) {
                Runnable event = events.poll(FolderScanner.QUIET.toMillis() / 2, TimeUnit.MILLISECONDS);
                try {
                    for (; event != null && !closed; event = events.poll()) {
                        event.run();
                        due = true;
                    }
                    due = !closed && step(due);
                } catch (RuntimeException | OutOfMemoryError e) {
                    Log.get().log(closed ? Level.DEBUG : Level.WARNING, "watching " + scanners.keySet() + " failed", e);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            scanners.values().forEach(FolderScanner::close);
        }
    }

    /** Scans, and acts if anything is due. Returns whether that had to be put off. */
    private boolean step(boolean due) {
        Map<Path, FolderScanner.Entry> files = new TreeMap<>();
        boolean news = false;
        for (FolderScanner scanner : scanners.values()) {
            news |= scanner.scan();
            files.putAll(scanner.entries());
        }
        changes += news ? 1 : 0;
        boolean settling = !firstRound.hasPassed()
                && !awaitingRest.isEmpty()
                && !files.values().stream().allMatch(FolderScanner.Entry::isSettled);
        if (scanners.isEmpty() || settling) {
            return true;
        }
        if (due || news) {
            reconcile(files);
        }
        return false;
    }

    private void reconcile(Map<Path, FolderScanner.Entry> files) {
        Map<String, List<Snapshot>> byTarget = new HashMap<>();
        files.forEach((file, entry) -> {
            String name = installer.targetOf(file).orElseThrow();
            targets.computeIfAbsent(name, _ -> new Target()).files.add(file);
            List<Snapshot> snapshots = byTarget.computeIfAbsent(name, _ -> new ArrayList<>());
            entry.snapshot().ifPresent(snapshots::add);
        });
        List<Installer.Request> requests = new ArrayList<>();
        Map<String, Target> deleted = new HashMap<>();
        Set<Snapshot> inUse = new HashSet<>();
        targets.forEach((name, target) -> {
            List<Snapshot> snapshots = byTarget.get(name);
            if (target.inProgress == null && !target.uninstalling) {
                if (snapshots == null) {
                    deleted.put(name, target);
                } else {
                    choose(name, target, snapshots)
                            .map(next -> request(name, target, next))
                            .ifPresentOrElse(requests::add, () -> reportWithdrawn(target, files.keySet()));
                }
            }
            Stream.of(target.accepted, target.inProgress)
                    .filter(Objects::nonNull)
                    .forEach(inUse::add);
        });
        deleted.forEach((name, target) -> uninstall(name, target, requests));
        byTarget.values().forEach(inUse::addAll);
        refused.keySet().retainAll(inUse);
        store.retain(inUse, files.keySet());
        findings = Stream.concat(
                        files.values().stream().flatMap(entry -> entry.problem().stream()),
                        refused.values().stream().map(each -> each.refusal().finding()))
                .sorted(Comparator.comparing(Finding::message))
                .toList();
        if (!requests.isEmpty()) {
            installer.install(requests);
        } else if (targets.values().stream().noneMatch(target -> target.inProgress != null)) {
            awaitingRest.forEach(future -> future.complete(true));
            awaitingRest.clear();
        }
    }

    /** Returns what to install next, or nothing if the best that is not refused serves. */
    private Optional<Snapshot> choose(String name, Target target, List<Snapshot> snapshots) {
        snapshots.sort(Comparator.comparing(Snapshot::modified).reversed().thenComparing(Snapshot::file));
        List<Snapshot> candidates = new ArrayList<>(snapshots);
        Snapshot accepted = target.accepted;
        if (accepted != null && !candidates.contains(accepted)) {
            // The accepted contents of a file that has been spoiled since come before the files that stood by.
            int place = snapshots.stream().map(Snapshot::file).toList().indexOf(accepted.file());
            candidates.add(place < 0 ? candidates.size() : place + 1, accepted);
        }
        Optional<Snapshot> best =
                candidates.stream().filter(each -> !isRefused(each)).findFirst();
        if (accepted != null && target.installed && best.equals(Optional.of(accepted))) {
            reportStandingBy(name, target, accepted, snapshots);
            return Optional.empty();
        }
        return best;
    }

    private boolean isRefused(Snapshot snapshot) {
        boolean firstLook = seen.add(snapshot.file());
        if (!refused.containsKey(snapshot)) {
            store.refusalOf(snapshot)
                    .filter(stored -> firstLook || stored.retry() == Refusal.Retry.NEVER)
                    .ifPresent(stored -> noteRefusal(snapshot, stored, changes));
        }
        Refused known = refused.get(snapshot);
        return known != null && (known.refusal().retry() != Refusal.Retry.ON_ANY_CHANGE || known.changes() == changes);
    }

    private void noteRefusal(Snapshot snapshot, Refusal refusal, long changesThen) {
        Refused before = refused.put(snapshot, new Refused(refusal, changesThen));
        if (before == null || !before.refusal().finding().equals(refusal.finding())) {
            Log.warn(refusal.finding().toString());
        }
    }

    /** A link to the file that serves, as {@code libadd.so} to {@code libadd.so.1}, is no news. */
    private void reportStandingBy(String name, Target target, Snapshot serving, List<Snapshot> snapshots) {
        Set<Snapshot> others = snapshots.stream()
                .filter(other -> !other.digest().equals(serving.digest())
                        && !refused.containsKey(other)
                        && Files.exists(other.file()))
                .collect(Collectors.toSet());
        others.stream()
                .filter(other -> !target.reportedStandingBy.contains(other))
                .forEach(other -> Log.warn("%s stands by, as %s is %s too: keep only one of the two"
                        .formatted(other.file(), serving.file(), installer.describe(name))));
        target.reportedStandingBy = others;
    }

    private Installer.Request request(String name, Target target, Snapshot snapshot) {
        target.inProgress = snapshot;
        long changesThen = changes;
        long reinstallationsThen = reinstallations;
        CompletableFuture<Boolean> outcome = new CompletableFuture<>();
        var _ = outcome.whenComplete((changed, failure) -> events.add(() -> {
            target.inProgress = null;
            if (failure != null) {
                refuse(snapshot, Refusal.of(snapshot.file(), failure), changesThen);
                return;
            }
            if (!snapshot.equals(target.accepted)) {
                store.forgetRefusal(snapshot.file());
            }
            refused.remove(snapshot);
            target.accepted = snapshot;
            target.installed = reinstallationsThen == reinstallations;
            store.setAccepted(name, snapshot);
            if (changed) {
                changes++;
                Log.info(snapshot.file() + (snapshot.serial() == 0 ? ", as it was last accepted," : "")
                        + " is deployed as " + installer.describe(name));
            }
        }));
        return new Installer.Request(name, snapshot, Optional.ofNullable(target.accepted), outcome);
    }

    private void refuse(Snapshot snapshot, Refusal refusal, long changesThen) {
        if (refusal.retry() == Refusal.Retry.ON_PUBLICATION || refusal.retry() == Refusal.Retry.NEVER) {
            store.setRefused(snapshot, refusal);
        }
        noteRefusal(snapshot, refusal, changesThen);
    }

    private static void reportWithdrawn(Target target, Set<Path> present) {
        target.files.stream().filter(file -> !present.contains(file)).forEach(file -> Log.info(file + " is withdrawn"));
        target.files.retainAll(present);
    }

    /** The installations that are due with it go first, since one of them may take over what it has installed. */
    private void uninstall(String name, Target target, List<Installer.Request> first) {
        Snapshot last = target.accepted;
        target.uninstalling = true;
        Threads.start("withdraw " + name, () -> {
            try {
                first.forEach(
                        request -> request.outcome().exceptionally(_ -> false).join());
                if (last != null) {
                    installer.uninstall(name);
                }
            } catch (Exception e) {
                Log.warn(installer.describe(name) + " cannot be withdrawn: " + e);
            } finally {
                events.add(() -> {
                    reportWithdrawn(target, Set.of());
                    targets.remove(name);
                    store.setAccepted(name, null);
                    changes++;
                });
            }
        });
    }

    /** Stops watching, and waits for nothing: an installation may be what is stopping this bundle. */
    @Override
    public void close() {
        closed = true;
        stopped.complete(true);
        events.add(() -> {});
        registration.unregister();
    }
}
