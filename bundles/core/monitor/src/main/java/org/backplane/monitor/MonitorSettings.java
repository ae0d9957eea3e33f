package org.backplane.monitor;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The monitor's settings: from Configuration Admin, then from the framework's properties, then from the environment.
 *
 * @param required the backends' names in lower case, and {@code module:NAME}
 * @param statistics the text of {@code backplane.stats}
 */
record MonitorSettings(List<String> required, Optional<String> statistics) {
    static final String REQUIRE = "backplane.require";
    static final String STATISTICS = "backplane.stats";
    static final String MODULE = "module:";

    /** What comes along from files and web pages: a byte order mark, also read as ISO 8859-1, spaces and quotes. */
    private static final String NOISE = "[\\s\\h\\uFEFF\"'“”‘’]|\u00EF\u00BB\u00BF";

    static MonitorSettings read(
            Map<String, ?> configuration,
            Function<String, @Nullable String> properties,
            Function<String, @Nullable String> environment) {
        Function<String, Optional<String>> setting = key -> Stream.of(
                        configured(configuration, key),
                        properties.apply(key),
                        environment.apply(key.toUpperCase(Locale.ROOT).replace('.', '_')))
                .flatMap(Stream::ofNullable)
                .map(MonitorSettings::clean)
                .filter(value -> !value.isEmpty())
                .findFirst();
        return new MonitorSettings(
                setting.apply(REQUIRE).map(MonitorSettings::names).orElse(List.of()), setting.apply(STATISTICS));
    }

    private static @Nullable String configured(Map<String, ?> configuration, String key) {
        for (Map.Entry<String, ?> entry : configuration.entrySet()) {
            if (clean(entry.getKey()).equalsIgnoreCase(key)) {
                return switch (entry.getValue()) {
                    case Object[] items -> Stream.of(items).map(String::valueOf).collect(joining(","));
                    case Collection<?> items ->
                        items.stream().map(String::valueOf).collect(joining(","));
                    case Object value -> value.toString();
                };
            }
        }
        return null;
    }

    /** Commas or spaces separate names. A module's name keeps its letter case. */
    private static List<String> names(String list) {
        return Stream.of(list.replaceAll("(?i)module\\h*:\\h*", MODULE).split("[,\\s\\h]+"))
                .map(MonitorSettings::clean)
                .filter(name -> !name.isEmpty())
                .map(name -> name.startsWith(MODULE) ? name : name.toLowerCase(Locale.ROOT))
                .distinct()
                .toList();
    }

    private static String clean(String text) {
        return text.replaceAll("^(?:" + NOISE + ")++|(?:" + NOISE + ")++$", "");
    }
}
