package org.backplane.launcher.felix;

import static java.util.Objects.requireNonNullElse;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.mozilla.universalchardet.ReaderFactory;

/**
 * The few settings that are needed before there is a framework, read as the resolver reads them.
 *
 * @param given those that come before the system properties and the environment
 */
public record StartSettings(Map<String, String> given) {
    public static final String ETC = "backplane.etc";
    public static final String DEPLOY = "backplane.deploy";
    public static final String STATE = "backplane.state";

    public Optional<String> get(String key) {
        return Stream.of(
                        given.get(key),
                        System.getProperty(key),
                        System.getenv(key.toUpperCase(Locale.ROOT).replace('.', '_')))
                .flatMap(Stream::ofNullable)
                .map(StartSettings::unquoted)
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    /** Returns {@link #STATE}, which a folder's {@code org.backplane.cfg} may also set. */
    public Optional<String> state(Optional<Path> etc) {
        return etc.map(folder -> folder.resolve("org.backplane.cfg"))
                .filter(file -> Files.isRegularFile(file) && !hasOnlyComments(file))
                .flatMap(file -> find(STATE, file))
                .or(() -> get(STATE));
    }

    /** Returns false also for a file that cannot be read, so that whoever reads it next reports that. */
    public static boolean hasOnlyComments(Path file) {
        if (!Files.isRegularFile(file)) {
            return false;
        }
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            properties.load(in);
            return properties.isEmpty();
        } catch (IOException | IllegalArgumentException _) {
            return false;
        }
    }

    /** Parses the key's line alone, so that a mistake in another does not hide it. */
    private Optional<String> find(String key, Path file) {
        Properties properties = new Properties();
        try (BufferedReader text = ReaderFactory.createBufferedReader(file.toFile(), StandardCharsets.UTF_8)) {
            for (String line : text.lines().map(String::strip).toList()) {
                if (line.regionMatches(true, 0, key, 0, key.length())) {
                    properties.load(new StringReader(key + line.substring(key.length())));
                }
            }
        } catch (IOException | UncheckedIOException | IllegalArgumentException _) {
            // The framework reads the file too, and logs what is wrong with it.
        }
        return Optional.ofNullable(properties.getProperty(key))
                .map(value ->
                        Pattern.compile("\\$\\{(env:)?([^}]*)}").matcher(value).replaceAll(this::variable))
                .map(StartSettings::unquoted)
                .filter(value -> !value.isEmpty());
    }

    private String variable(MatchResult reference) {
        String name = reference.group(2);
        String value =
                reference.group(1) == null ? given.getOrDefault(name, System.getProperty(name)) : System.getenv(name);
        return Matcher.quoteReplacement(requireNonNullElse(value, ""));
    }

    private static String unquoted(String value) {
        String text = value.strip();
        boolean quoted = text.length() > 1
                && (text.startsWith("\"") || text.startsWith("'"))
                && text.charAt(0) == text.charAt(text.length() - 1);
        return quoted ? text.substring(1, text.length() - 1).strip() : text;
    }
}
