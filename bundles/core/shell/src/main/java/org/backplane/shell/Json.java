package org.backplane.shell;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.io.CharacterEscapes;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.LibraryVersion;
import org.backplane.command.Result;
import org.jspecify.annotations.Nullable;

/** Writes a command's data as one line of JSON, in ASCII so that it survives any terminal's encoding. */
final class Json {
    private static final JsonFactory ASCII = new JsonFactoryBuilder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
            .characterEscapes(new HexEscapes())
            // Buffers in thread-local variables would keep this bundle's class loader alive.
            .recyclerPool(JsonRecyclerPools.nonRecyclingPool())
            .build();

    private static final JSON WRITER =
            JSON.builder(ASCII).enable(JSON.Feature.WRITE_NULL_PROPERTIES).build();

    /** Of the control characters, only the line feed has a short escape in the output that scripts know. */
    private static final class HexEscapes extends CharacterEscapes {
        private static final long serialVersionUID = 1;

        @Override
        public int[] getEscapeCodesForAscii() {
            int[] codes = standardAsciiEscapesForJSON();
            "\b\t\f\r\177".chars().forEach(control -> codes[control] = ESCAPE_STANDARD);
            return codes;
        }

        @Override
        public @Nullable SerializableString getEscapeSequence(int character) {
            return null;
        }
    }

    private Json() {}

    static String of(@Nullable Object value) throws IOException {
        return WRITER.asString(plain(value));
    }

    /** Applies the rule of {@link Result}. Jackson would take other objects for beans, and hold on to their classes. */
    private static @Nullable Object plain(@Nullable Object value) {
        return switch (value) {
            case null -> null;
            case Optional<?> optional -> plain(optional.orElse(null));
            case Boolean _, Integer _, Long _, Float _, Double _ -> value;
            case Number number -> new BigDecimal(number.toString());
            case LibraryVersion version -> version.text();
            case Record record -> plain(fieldsOf(record));
            case Map<?, ?> map -> {
                Map<String, @Nullable Object> fields = new LinkedHashMap<>();
                map.forEach((key, field) -> fields.put(String.valueOf(key), plain(field)));
                yield fields;
            }
            case Collection<?> items -> items.stream().map(Json::plain).toList();
            default -> value.toString();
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
}
