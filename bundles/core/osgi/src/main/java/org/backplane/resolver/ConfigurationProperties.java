package org.backplane.resolver;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.backplane.engine.settings.Settings;

/** Turns the properties that Configuration Admin delivers into keys and text, however their file was saved. */
final class ConfigurationProperties {
    /** What Declarative Services, Configuration Admin and their agents add, and a comment behind a byte order mark. */
    private static final List<String> FOREIGN =
            List.of("component.", "service.", "osgi.", "felix.", "org.apache.", ".", ":", "$", "#", "!");

    private ConfigurationProperties() {}

    static Map<String, String> from(Map<String, ?> properties) {
        Map<String, String> settings = new HashMap<>();
        properties.forEach((typed, value) -> {
            String key = Settings.clean(asUtf8(typed)).toLowerCase(Locale.ROOT);
            if (!key.isEmpty() && FOREIGN.stream().noneMatch(key::startsWith)) {
                settings.put(key, asUtf8(text(value, key.equals(Settings.LIBRARY_PATH) ? File.pathSeparator : ",")));
            }
        });
        return settings;
    }

    private static String text(Object value, String separator) {
        return switch (value) {
            case Object[] items -> text(Arrays.asList(items), separator);
            case Collection<?> items -> items.stream().map(String::valueOf).collect(joining(separator));
            default -> value.toString();
        };
    }

    /** Karaf reads a file as ISO 8859-1. Text that was really so encoded is almost never valid UTF-8 too, so this guesses nothing. */
    private static String asUtf8(String text) {
        if (text.chars().allMatch(c -> c < 0x80)) {
            return text;
        }
        try {
            return UTF_8.newDecoder()
                    .decode(ISO_8859_1.newEncoder().encode(CharBuffer.wrap(text)))
                    .toString();
        } catch (CharacterCodingException _) {
            return text;
        }
    }
}
