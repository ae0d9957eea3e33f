package org.backplane.module.tvmffi.abi;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.backplane.module.FunctionInfo;
import org.backplane.module.Signature;
import org.jspecify.annotations.Nullable;

/** Reads a function's metadata: a JSON object whose {@code type_schema} is a string with more JSON. */
public final class Metadata {
    private static final String SCHEMA = "type_schema";

    private Metadata() {}

    public static FunctionInfo none(String name) {
        return new FunctionInfo(name, Optional.empty(), Map.of(), Optional.empty());
    }

    public static FunctionInfo read(String name, Optional<String> json, Optional<String> doc) {
        Map<String, Object> metadata = new HashMap<>();
        try {
            json.filter(text -> !text.isBlank())
                    .ifPresent(text -> object(parse(text)).forEach((key, value) -> {
                        if (value != null) {
                            metadata.put(String.valueOf(key), value);
                        }
                    }));
            // A function that takes anything has a schema with no arguments.
            Optional<Signature> signature = Optional.ofNullable(metadata.get(SCHEMA))
                    .map(schema -> schema(schema).arguments())
                    .filter(types -> !types.isEmpty())
                    .map(types -> new Signature(types.getFirst(), types.subList(1, types.size())));
            return new FunctionInfo(name, signature, metadata, doc);
        } catch (IllegalArgumentException e) {
            throw new BackplaneException("the metadata of " + name + " is malformed: " + e.getMessage(), e);
        }
    }

    /** Returns the type that a field's metadata names, or {@code Any}. */
    public static Signature.Type fieldType(String name, String json) {
        Object schema =
                read(name, Optional.of(json), Optional.empty()).metadata().get(SCHEMA);
        return schema == null ? new Signature.Type("Any", List.of()) : schema(schema);
    }

    /** Returns maps, lists, strings, longs, doubles, booleans and null. A library with no metadata loads no parser. */
    private static @Nullable Object parse(String json) {
        try {
            return immutable(JSON.std.anyFrom(json));
        } catch (IOException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private static @Nullable Object immutable(@Nullable Object value) {
        return switch (value) {
            case Integer number -> Long.valueOf(number);
            case BigInteger number -> Double.valueOf(number.doubleValue());
            case List<?> items -> items.stream().map(Metadata::immutable).toList();
            case Map<?, ?> members -> {
                Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
                members.forEach((key, member) -> copy.put(key, immutable(member)));
                yield Collections.unmodifiableMap(copy);
            }
            case null, default -> value;
        };
    }

    private static Signature.Type schema(Object schema) {
        return type(schema instanceof String text ? parse(text) : schema);
    }

    private static Signature.Type type(@Nullable Object node) {
        Map<?, ?> members = object(node);
        if (!(members.get("type") instanceof String name)) {
            throw new IllegalArgumentException("a type has no name");
        }
        // Older compilers list a function's result and parameters as args, and newer ones name them.
        Stream<?> arguments = members.get("named_args") instanceof Map<?, ?> named && named.containsKey("return")
                ? Stream.concat(items(named.get("return")), items(named.get("params")))
                : items(members.get("args"));
        return new Signature.Type(name, arguments.map(Metadata::type).toList());
    }

    private static Stream<?> items(@Nullable Object node) {
        return node instanceof List<?> list ? list.stream() : Stream.empty();
    }

    private static Map<?, ?> object(@Nullable Object node) {
        if (node instanceof Map<?, ?> members) {
            return members;
        }
        throw new IllegalArgumentException("expected an object");
    }
}
