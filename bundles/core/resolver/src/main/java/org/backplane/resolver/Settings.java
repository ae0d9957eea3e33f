package org.backplane.resolver;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.runtime.Log;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * Reads settings from framework and system properties, then from the environment. A blank value counts as unset.
 *
 * <p>Paths are read at each load. A duration or switch that cannot be read is reported and has its default.
 */
final class Settings {
    private static final Pattern DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?)\\s*(ms|s|m|min|h)");
    private static final Pattern QUOTED = Pattern.compile("([\"'])(.*)\\1");
    private static final Duration LONGEST = Duration.ofDays(365);

    private final List<Function<String, @Nullable String>> sources;
    private final Function<String, @Nullable String> environment;
    private final Duration loadTimeout;
    private final Duration grace;
    private final Duration drain;

    Settings(Function<String, @Nullable String> properties, Function<String, @Nullable String> environment) {
        this.environment = environment;
        this.sources = List.of(
                properties,
                key -> environment.apply(
                        key.toUpperCase(Locale.ROOT).replace('.', '_').replace('-', '_')));
        this.loadTimeout = duration("backplane.probe.timeout", Duration.ofSeconds(30));
        this.grace = duration("backplane.swap.grace", Duration.ofSeconds(2));
        this.drain = duration("backplane.swap.drain", Duration.ofSeconds(30));
    }

    static String libraryKey(String backend) {
        return "backplane." + backend + ".library";
    }

    Duration loadTimeout() {
        return loadTimeout;
    }

    Duration grace() {
        return grace;
    }

    Duration drain() {
        return drain;
    }

    Optional<Path> library(String backend) {
        String key = libraryKey(backend);
        return text(key).map(value -> path(key, value));
    }

    List<Path> libraryPath() {
        String key = "backplane.library.path";
        return list(key, File.pathSeparator).map(value -> path(key, value)).toList();
    }

    Optional<Path> cache() {
        String key = "backplane.cache";
        return text(key).map(value -> path(key, value));
    }

    Path defaultCache() {
        return Optional.ofNullable(environment.apply("XDG_CACHE_HOME"))
                .map(Path::of)
                .filter(Path::isAbsolute)
                .orElseGet(() -> Path.of(System.getProperty("user.home"), ".cache"))
                .resolve("backplane");
    }

    Function<String, @Nullable String> environment() {
        return environment;
    }

    List<String> preference() {
        return list("backplane.prefer", "[,\\s]")
                .map(name -> name.toLowerCase(Locale.ROOT))
                .distinct()
                .toList();
    }

    boolean isEnabled(String backend) {
        String key = "backplane." + backend + ".enabled";
        String value = text(key).orElse("true");
        return switch (value.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> ignore(key, value, "true or false", true);
        };
    }

    private Duration duration(String key, Duration otherwise) {
        String value = text(key).orElse(null);
        if (value == null) {
            return otherwise;
        }
        Matcher parts = DURATION.matcher(value.equals("0") ? "0s" : value.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            return ignore(key, value, "a duration such as 3s or 500ms", otherwise);
        }
        ChronoUnit unit = switch (parts.group(2)) {
            case "ms" -> ChronoUnit.MILLIS;
            case "s" -> ChronoUnit.SECONDS;
            case "h" -> ChronoUnit.HOURS;
            default -> ChronoUnit.MINUTES;
        };
        double nanos =
                Double.parseDouble(parts.group(1)) * (double) unit.getDuration().toNanos();
        return Duration.ofNanos(Math.min(Math.round(nanos), LONGEST.toNanos()));
    }

    private static <T> T ignore(String key, String value, String expected, T otherwise) {
        Log.get().log(System.Logger.Level.WARNING, key + " is ignored: '" + value + "' is not " + expected);
        return otherwise;
    }

    Optional<String> text(String key) {
        return sources.stream()
                .flatMap(source -> Stream.ofNullable(source.apply(key)))
                .map(Settings::clean)
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    /** An empty item is dropped, and so never means the working folder. */
    private Stream<String> list(String key, String separator) {
        return text(key).stream()
                .flatMap(Pattern.compile(separator)::splitAsStream)
                .map(Settings::clean)
                .filter(item -> !item.isEmpty());
    }

    /** Drops what comes along from files: a byte order mark, spaces, a carriage return and quotes. */
    static String clean(String value) {
        String plain = value.replace("\uFEFF", "").strip();
        Matcher quoted = QUOTED.matcher(plain);
        return quoted.matches() && !quoted.group(2).contains(quoted.group(1))
                ? quoted.group(2).strip()
                : plain;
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
