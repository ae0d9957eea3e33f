package org.backplane.engine.settings;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;
import org.backplane.spi.Declaration;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * Reads settings from Configuration Admin, then from framework and system properties, then from the environment. An
 * operator's {@link OperatorOverrides} come before all three. A blank value counts as unset. It is thread-safe.
 *
 * <p>Nothing is cached, so a change holds from the next use. A duration or switch that cannot be read keeps the value
 * that it had.
 */
public final class Settings {
    public static final String PREFER = "backplane.prefer";
    public static final String LIBRARY_PATH = "backplane.library.path";
    public static final String ISOLATE = "backplane.isolate";
    public static final String CACHE = "backplane.cache";
    static final String STATE = "backplane.state";
    static final String LOG_LEVEL = "backplane.log.level";
    static final String TIMEOUT = "backplane.probe.timeout";
    static final String GRACE = "backplane.swap.grace";
    static final String DRAIN = "backplane.swap.drain";
    static final String DEADLINE = "backplane.worker.deadline";
    static final String MODULE = "module:";
    static final Map<String, String> DEFAULT_DURATIONS =
            Map.of(DEADLINE, "0", TIMEOUT, "30s", GRACE, "2s", DRAIN, "30s");

    private static final String ENABLED = ".enabled";

    // Suffixes of keys under which the choices keep what held when a setting's new value was refused.
    private static final String LAST_READABLE = ".last-readable";
    private static final String LAST_LOADED = ".last-loaded";

    private static final Pattern DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?)\\s*(ms|s|m|min|h)");
    private static final Pattern QUOTED = Pattern.compile("\"[^\"]*\"|'[^']*'|“[^”]*”|‘[^’]*’");
    private static final Pattern SPACES_AROUND = Pattern.compile("^[\\s\\h]++|(?<![\\s\\h])[\\s\\h]++$");
    private static final Duration LONGEST = Duration.ofDays(365);

    private final Function<String, @Nullable String> properties;
    private final Function<String, @Nullable String> environment;
    private final Set<String> asked = ConcurrentHashMap.newKeySet();
    private final Set<String> declared = ConcurrentHashMap.newKeySet();
    private volatile Map<String, String> configured = Map.of();
    private volatile OperatorOverrides choices = new OperatorOverrides(Optional.empty());

    public Settings(Function<String, @Nullable String> properties, Function<String, @Nullable String> environment) {
        this.properties = properties;
        this.environment = environment;
    }

    /** Keeps the operator's choices in {@link #STATE}, or else in the container's folder, and reads earlier ones. */
    public void keepChoices(Optional<Path> containerFolder) {
        Optional<Path> folder = containerFolder;
        try {
            folder = text(STATE).map(value -> path(STATE, value)).or(() -> containerFolder);
        } catch (BackendUnavailableException e) {
            Log.get().log(System.Logger.Level.WARNING, e.getMessage());
        }
        choices = new OperatorOverrides(folder.map(each -> each.resolve("choices.properties")));
    }

    /** Takes what Configuration Admin holds now, and returns the keys whose values have changed. */
    public synchronized Set<String> configure(Map<String, String> configuration) {
        Map<String, String> old = configured;
        Map<String, String> accepted = Map.copyOf(configuration);
        Map<String, String> lastReadable = new HashMap<>();
        accepted.forEach((key, value) -> {
            if (isReportedAsUnreadable(key, clean(value))) {
                Optional.ofNullable(configuredValue(key))
                        .filter(_ -> old.containsKey(key))
                        .ifPresent(last -> lastReadable.put(key, last));
            }
        });
        Map<String, Optional<String>> before = new HashMap<>();
        Map<String, Optional<String>> statedBefore = new HashMap<>();
        for (String key :
                Stream.concat(old.keySet().stream(), accepted.keySet().stream()).toList()) {
            before.put(key, effective(key));
            statedBefore.put(key, stated(key));
        }
        lastReadable.forEach(
                (key, last) -> choices.put(key + LAST_READABLE, last, clean(requireNonNull(accepted.get(key)))));
        configured = accepted;
        statedBefore.forEach((key, was) -> {
            // Configuration Admin may start after the resolver, and then brings what a stored choice was made over.
            boolean arrivesLate =
                    old.isEmpty() && choices.over(key, stated(key).orElse("")).isPresent();
            if (!was.equals(stated(key)) && !arrivesLate) {
                choices.remove(key);
            }
        });
        before.entrySet().removeIf(entry -> entry.getValue().equals(effective(entry.getKey())));
        return Set.copyOf(before.keySet());
    }

    /** Overrides a setting for an operator, until it is next changed. */
    public synchronized void choose(String key, String value) {
        choices.put(key, value, stated(key).orElse(""));
    }

    Set<String> configuredKeys() {
        return configured.keySet();
    }

    /** Returns the keys that something has read. */
    public Set<String> askedKeys() {
        return Collections.unmodifiableSet(asked);
    }

    static String variable(String key) {
        return key.toUpperCase(Locale.ROOT).replace('.', '_').replace('-', '_');
    }

    public static String enabledKey(String backend) {
        return "backplane." + backend + ENABLED;
    }

    public static String libraryKey(String backend) {
        return "backplane." + backend + ".library";
    }

    public Duration loadTimeout() {
        return duration(TIMEOUT);
    }

    public Duration grace() {
        return duration(GRACE);
    }

    public Duration drain() {
        return duration(DRAIN);
    }

    /** Returns zero for no limit. */
    public Duration workerDeadline() {
        return duration(DEADLINE);
    }

    /** Returns what is to run in workers, in lower case. Only a module's name may have spaces. */
    public List<String> isolated() {
        return list(ISOLATE, "(?i)[,\\r\\n]|\\h(?=" + MODULE + ")")
                .map(item -> item.toLowerCase(Locale.ROOT))
                .flatMap(item -> item.startsWith(MODULE)
                        ? Stream.of(MODULE + clean(item.substring(MODULE.length())))
                        : Stream.of(item.split("\\h+")))
                .toList();
    }

    /** Returns whether a backend, or {@code module:NAME}, is to run in a worker. */
    public boolean isolates(String name) {
        List<String> all = isolated();
        return all.contains(name.toLowerCase(Locale.ROOT)) || (name.startsWith(MODULE) && all.contains(MODULE + "*"));
    }

    /** Returns whether a backend or its companion is to run in a worker. */
    public boolean isolates(Declaration backend) {
        return isolates(backend.name())
                || backend.companion().filter(this::isolates).isPresent();
    }

    public Optional<Path> library(String backend) {
        String key = libraryKey(backend);
        return text(key).map(value -> path(key, value));
    }

    /** Notes the file that a backend keeps, since the settings that name its library have just been refused. */
    public void keepLibrary(String backend, Path file) {
        choices.put(libraryKey(backend) + LAST_LOADED, file.toString(), librarySettings(backend));
    }

    /** Returns that file, for as long as those settings stay as they are. */
    public Optional<Path> fallbackLibrary(String backend) {
        return choices.over(libraryKey(backend) + LAST_LOADED, librarySettings(backend))
                .map(Path::of);
    }

    private String librarySettings(String backend) {
        return text(libraryKey(backend))
                .or(() -> text(LIBRARY_PATH).map(folders -> "in " + folders))
                .orElse("anywhere");
    }

    /** Returns the settings that these backends may read in a probe, as far as their keys can be known. */
    public Map<String, String> forProbe(List<String> backends) {
        Map<String, String> values = new TreeMap<>();
        Stream.of(configured.keySet(), System.getProperties().stringPropertyNames(), asked, declared)
                .flatMap(Set::stream)
                .filter(key -> key.equals(CACHE)
                        || backends.stream()
                                .anyMatch(name -> key.startsWith("backplane." + name + ".")
                                        && !key.equals(enabledKey(name))
                                        && !key.equals(libraryKey(name))))
                .forEach(key -> effective(key).ifPresent(value -> values.put(key, value)));
        return values;
    }

    public List<Path> libraryPath() {
        return list(LIBRARY_PATH, File.pathSeparator)
                .map(value -> path(LIBRARY_PATH, value))
                .toList();
    }

    public Optional<Path> cache() {
        return text(CACHE).map(value -> path(CACHE, value));
    }

    public Path defaultCache() {
        return Optional.ofNullable(environment.apply("XDG_CACHE_HOME"))
                .map(Path::of)
                .filter(Path::isAbsolute)
                .orElseGet(() -> Path.of(System.getProperty("user.home"), ".cache"))
                .resolve("backplane");
    }

    public Function<String, @Nullable String> environment() {
        return environment;
    }

    public List<String> preference() {
        return list(PREFER, "[,\\s]")
                .map(name -> name.toLowerCase(Locale.ROOT))
                .distinct()
                .toList();
    }

    public boolean isEnabled(String backend) {
        return text(enabledKey(backend)).flatMap(UserText::onOrOff).orElse(true);
    }

    public boolean isVerbose() {
        return text(LOG_LEVEL).filter("info"::equalsIgnoreCase).isPresent();
    }

    private Duration duration(String key) {
        return text(key)
                .filter(value -> expected(key, value).isEmpty())
                .flatMap(Settings::asDuration)
                .or(() -> asDuration(requireNonNull(DEFAULT_DURATIONS.get(key))))
                .orElseThrow();
    }

    private static Optional<Duration> asDuration(String value) {
        Matcher parts = DURATION.matcher(value.equals("0") ? "0s" : value.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            return Optional.empty();
        }
        ChronoUnit unit = switch (parts.group(2)) {
            case "ms" -> ChronoUnit.MILLIS;
            case "s" -> ChronoUnit.SECONDS;
            case "h" -> ChronoUnit.HOURS;
            default -> ChronoUnit.MINUTES;
        };
        double nanos =
                Double.parseDouble(parts.group(1)) * (double) unit.getDuration().toNanos();
        return Optional.of(Duration.ofNanos(Math.min(Math.round(nanos), LONGEST.toNanos())));
    }

    /** Notes a key that means something, and logs a value from the properties or the environment that is ignored. */
    void declare(String key) {
        declared.add(key);
        stated(key).ifPresent(value -> isReportedAsUnreadable(key, value));
    }

    private static boolean isReportedAsUnreadable(String key, String value) {
        Optional<String> expected = expected(key, value);
        expected.ifPresent(what -> Log.warn(key + " is ignored: '" + value + "' is not " + what));
        return expected.isPresent();
    }

    /** Returns what a value should have been, if it cannot be used. */
    private static Optional<String> expected(String key, String value) {
        if (value.isEmpty()) {
            return Optional.empty();
        } else if (DEFAULT_DURATIONS.containsKey(key) && asDuration(value).isEmpty()) {
            return Optional.of("a duration such as 3s or 500ms");
        } else if (key.equals(TIMEOUT)
                && asDuration(value).filter(Duration::isZero).isPresent()) {
            return Optional.of("longer than 0, so no library could load; for no limit in effect, write 24h");
        } else if (key.endsWith(ENABLED) && UserText.onOrOff(value).isEmpty()) {
            return Optional.of("true or false");
        } else if (key.equals(LOG_LEVEL) && !Set.of("warning", "info").contains(value.toLowerCase(Locale.ROOT))) {
            return Optional.of("warning or info");
        }
        return Optional.empty();
    }

    public Optional<String> text(String key) {
        asked.add(key);
        return effective(key);
    }

    private Optional<String> effective(String key) {
        Optional<String> stated = stated(key);
        return choices.over(key, stated.orElse("")).or(() -> stated);
    }

    private Optional<String> stated(String key) {
        return Stream.of(configuredValue(key), properties.apply(key), environment.apply(variable(key)))
                .filter(Objects::nonNull)
                .map(Settings::clean)
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    /** In place of a value that cannot be read, the one before it holds, also after a restart. */
    private @Nullable String configuredValue(String key) {
        String value = configured.get(key);
        return value == null || expected(key, clean(value)).isEmpty()
                ? value
                : choices.over(key + LAST_READABLE, clean(value)).orElse(null);
    }

    /** An empty item is dropped, and so never means the working folder. */
    private Stream<String> list(String key, String separator) {
        return text(key).stream()
                .flatMap(Pattern.compile(separator)::splitAsStream)
                .map(Settings::clean)
                .filter(item -> !item.isEmpty());
    }

    /** Drops what comes along from files and web pages: a byte order mark, any spaces, a carriage return and quotes. */
    public static String clean(String value) {
        String plain = withoutSpaces(value.replace("\uFEFF", ""));
        return QUOTED.matcher(plain).matches() ? withoutSpaces(plain.substring(1, plain.length() - 1)) : plain;
    }

    /** {@link String#strip} would keep a no-break space. */
    private static String withoutSpaces(String text) {
        return SPACES_AROUND.matcher(text).replaceAll("");
    }

    private static Path path(String key, String value) {
        try {
            return UserText.path(value);
        } catch (InvalidPathException e) {
            throw new BackendUnavailableException(
                    Finding.Code.BAD_SETTING,
                    key + " is not a path here: " + e.getMessage(),
                    "correct it; for letters outside ASCII, start the JVM in a UTF-8 locale (LC_ALL=C.UTF-8)");
        }
    }
}
