package org.backplane.shell;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.LibraryVersion;
import org.jspecify.annotations.Nullable;

/** Writes a command's data as one line of JSON. It only writes, which is too little to take a library for. */
final class Json {
    private Json() {}

    static String of(@Nullable Object value) {
        return switch (value) {
            case null -> "null";
            case Optional<?> optional -> of(optional.orElse(null));
            case Boolean flag -> flag.toString();
            case Number number -> Double.isFinite(number.doubleValue()) ? number.toString() : quote(number.toString());
            case LibraryVersion version -> quote(version.text());
            case Record record -> of(fieldsOf(record));
            case Map<?, ?> map ->
                map.entrySet().stream()
                        .map(entry -> quote(String.valueOf(entry.getKey())) + ":" + of(entry.getValue()))
                        .collect(joining(",", "{", "}"));
            case Collection<?> items -> items.stream().map(Json::of).collect(joining(",", "[", "]"));
            default -> quote(value.toString());
        };
    }

    private static Map<String, @Nullable Object> fieldsOf(Record record) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            try {
                Method accessor = component.getAccessor();
                accessor.setAccessible(true);
                fields.put(component.getName(), accessor.invoke(record));
            } catch (ReflectiveOperationException e) {
                throw new IllegalArgumentException("cannot read " + component + " for JSON", e);
            }
        }
        return fields;
    }

    /** The result is ASCII, so it survives any terminal's encoding. */
    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '"', '\\' -> quoted.append('\\').append(c);
                case '\n' -> quoted.append("\\n");
                default ->
                    quoted.append(c < ' ' || c > '~' ? "\\u" + HexFormat.of().toHexDigits(c) : String.valueOf(c));
            }
        }
        return quoted.append('"').toString();
    }
}
