package org.backplane.engine.settings;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.backplane.api.Setting;
import org.backplane.runtime.Log;
import org.backplane.runtime.Threads;
import org.backplane.spi.Declaration;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * Lists the settings that mean something, and warns of those that were given and do not. It is thread-safe.
 *
 * <p>A fixed list will not do. Backends bring keys of their own and start in any order, and one built against the first
 * release need not declare its keys at all. So a key counts as known once anything has declared or read it, and the
 * warning waits until backends have stopped arriving.
 */
public final class KnownSettings {
    /** Bundles start in any order, so a key is called unknown only when no backend has been declared for this long. */
    private static final Duration QUIET = Duration.ofSeconds(2);

    private static final String PREFIX = "backplane.";
    private static final List<String> OF_THE_LAUNCHER = List.of("backplane.home", "backplane.etc", "backplane.deploy");
    private static final String OF_TESTS = "backplane.test.";

    private final Settings settings;
    private final Map<String, Setting> known = new TreeMap<>();
    /** The prefixes of backends in Java alone that declare no settings. They may read any, once they open. */
    private final Set<String> openEnded = new HashSet<>();

    private final Set<String> backends = new HashSet<>();
    private final Set<String> reported = new HashSet<>();
    private final Set<Mention> reportedNames = new HashSet<>();
    private long dueAt;
    private boolean waiting;
    private boolean closed;

    public KnownSettings(Settings settings) {
        this.settings = settings;
        add(Settings.PREFER, "Backends to choose first, separated by commas", null);
        add(Settings.LIBRARY_PATH, "Folders to search first, separated by colons", null);
        add(Settings.CACHE, "Folder for private copies and probe verdicts", null);
        add(Settings.STATE, "Folder that keeps what operators enable, disable and prefer; read at the start", null);
        add(Settings.LOG_LEVEL, "What is logged where the container has no log: warning or info", "warning");
        add(
                "backplane.require",
                "Backends and modules that must serve for the process to be healthy, such as zlib,module:ranker",
                null);
        add("backplane.stats", "Whether calls are counted and timed", "false");
        add(Settings.ISOLATE, "Backends and modules that run in workers, such as zlib,module:ranker or module:*", null);
        addDuration(Settings.DEADLINE, "How long a call may take before its worker is killed; 0 for no limit");
        addDuration(Settings.TIMEOUT, "How long a library may take in its probe, and again in the JVM");
        addDuration(Settings.GRACE, "How long calls wait for a stopped bundle's successor");
        addDuration(Settings.DRAIN, "How long a stop waits for running calls");
    }

    private void addDuration(String key, String description) {
        add(key, description, Settings.DEFAULT_DURATIONS.get(key));
    }

    private void add(String key, String description, @Nullable String defaultValue) {
        if (known.put(key, new Setting(key, description, Optional.ofNullable(defaultValue))) == null) {
            settings.declare(key);
        }
    }

    public synchronized List<Setting> all() {
        return List.copyOf(known.values());
    }

    public synchronized void declared(Declaration declaration) {
        String name = declaration.name();
        backends.add(name);
        add(Settings.enabledKey(name), "Whether " + name + " is in service", "true");
        if (declaration.library().isPresent()) {
            add(Settings.libraryKey(name), "The file that " + name + " loads, or its folder", null);
        } else if (declaration.settings().isEmpty()) {
            openEnded.add(PREFIX + name + ".");
        }
        declaration.settings().forEach((key, description) -> add(PREFIX + name + "." + key, description, null));
        checkSoon();
    }

    /** The backend has read all that it reads. */
    public synchronized void opened(String backend) {
        if (openEnded.remove(PREFIX + backend + ".")) {
            checkSoon();
        }
    }

    public synchronized void checkSoon() {
        dueAt = System.nanoTime() + QUIET.toNanos();
        if (!waiting && !closed && !(suspects().isEmpty() && unknownNames().isEmpty())) {
            waiting = true;
            Threads.start("settings", this::checkOnceQuiet);
        }
    }

    /** Checks for the last time, so that a short run gets its warnings too. */
    public synchronized void close() {
        if (!closed) {
            closed = true;
            notifyAll();
            check();
        }
    }

    private synchronized void checkOnceQuiet() {
        try {
            while (!closed && dueAt - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, dueAt - System.nanoTime());
            }
            if (!closed) {
                check();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            waiting = false;
        }
    }

    /** A backend's name in the value of a setting. */
    private record Mention(String key, String name) {}

    /** Returns the preferred and isolated names that no backend has, and that are not reported yet. */
    private List<Mention> unknownNames() {
        List<Mention> all = Stream.concat(
                        settings.preference().stream().map(name -> new Mention(Settings.PREFER, name)),
                        settings.isolated().stream()
                                .filter(name -> !name.startsWith(Settings.MODULE))
                                .map(name -> new Mention(Settings.ISOLATE, name)))
                .toList();
        reportedNames.retainAll(all);
        return all.stream()
                .filter(each -> !backends.contains(each.name()) && !reportedNames.contains(each))
                .toList();
    }

    private void check() {
        for (Mention each : unknownNames()) {
            reportedNames.add(each);
            String nearest = UserText.suggestion(each.name(), backends)
                    .orElse(each.key().equals(Settings.ISOLATE) ? "; a module is named as module:NAME" : "");
            Log.warn(each.key() + " has '" + each.name() + "', which is no started backend" + nearest);
        }
        for (String key : suspects()) {
            boolean variable = !key.equals(key.toLowerCase(Locale.ROOT)) && !key.contains(".");
            List<String> candidates = readKeys()
                    .map(each -> variable ? Settings.variable(each) : each)
                    .toList();
            boolean mayMeanSomething = variable || openEnded.stream().anyMatch(key::startsWith);
            if (!mayMeanSomething || isSlip(key, candidates)) {
                reported.add(key);
                Log.get()
                        .log(
                                Level.WARNING,
                                key + " is not a setting of the core or of a started backend; the nearest is "
                                        + UserText.nearest(key, candidates).orElseThrow());
            }
        }
    }

    private static boolean isSlip(String key, List<String> candidates) {
        return UserText.suggestion(
                        key,
                        candidates.stream()
                                .map(each -> each.toLowerCase(Locale.ROOT))
                                .toList())
                .isPresent();
    }

    private Stream<String> readKeys() {
        return Stream.of(known.keySet(), settings.askedKeys(), OF_THE_LAUNCHER).flatMap(Collection::stream);
    }

    /** Returns the keys and environment variables that were given, that nothing reads, and that are not reported yet. */
    private Set<String> suspects() {
        Set<String> given = new TreeSet<>(settings.configuredKeys());
        for (String key : System.getProperties().stringPropertyNames()) {
            if (key.regionMatches(true, 0, PREFIX, 0, PREFIX.length()) && !key.startsWith(OF_TESTS)) {
                given.add(key);
            }
        }
        for (String variable : System.getenv().keySet()) {
            if (variable.startsWith(Settings.variable(PREFIX)) && !variable.startsWith(Settings.variable(OF_TESTS))) {
                given.add(variable);
            }
        }
        reported.retainAll(given);
        given.removeAll(reported);
        OF_THE_LAUNCHER.forEach(given::remove);
        if (!given.isEmpty()) {
            readKeys().forEach(key -> given.removeAll(Set.of(key, Settings.variable(key))));
        }
        return given;
    }
}
