package org.backplane.worker.wire;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableMap;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.api.UnsupportedFunctionException;
import org.jspecify.annotations.Nullable;

/** The forms of the JDK's value classes, and of those of the core's exceptions that have more than a message. */
final class BuiltInForms {
    static final Map<Class<?>, Form> ALL = Stream.of(
                    text(Path.class, Path::of),
                    text(Duration.class, Duration::parse),
                    text(Instant.class, Instant::parse),
                    text(UUID.class, UUID::fromString),
                    text(BigInteger.class, BigInteger::new),
                    text(BigDecimal.class, BigDecimal::new),
                    form(Optional.class, BuiltInForms::contents, parts -> Optional.ofNullable(parts[0])),
                    form(
                            OptionalInt.class,
                            value -> value.stream().boxed().toArray(),
                            parts -> parts.length == 0 ? OptionalInt.empty() : OptionalInt.of(part(parts, 0))),
                    form(
                            OptionalLong.class,
                            value -> value.stream().boxed().toArray(),
                            parts -> parts.length == 0 ? OptionalLong.empty() : OptionalLong.of(part(parts, 0))),
                    form(
                            OptionalDouble.class,
                            value -> value.stream().boxed().toArray(),
                            parts -> parts.length == 0 ? OptionalDouble.empty() : OptionalDouble.of(part(parts, 0))),
                    form(
                            NativeCallException.class,
                            e -> new Object[] {e.function(), e.status(), textOf(e)},
                            parts -> new NativeCallException(part(parts, 0), part(parts, 1), part(parts, 2))),
                    form(
                            UnsupportedFunctionException.class,
                            e -> new Object[] {e.function(), e.findings().getFirst()},
                            parts -> new UnsupportedFunctionException(part(parts, 0), part(parts, 1))),
                    form(
                            BackendUnavailableException.class,
                            e -> new Object[] {headlineOf(e), e.findings()},
                            parts -> unavailable(part(parts, 0), part(parts, 1))))
            .collect(toUnmodifiableMap(Form::type, form -> form));

    private BuiltInForms() {}

    private static <T> Form form(Class<T> type, Function<T, @Nullable Object[]> splitter, Form.Maker maker) {
        return new Form(type, List.of(), value -> splitter.apply(type.cast(value)), maker);
    }

    private static <T> Form text(Class<T> type, Function<String, T> parser) {
        return form(type, value -> new Object[] {value.toString()}, parts -> parser.apply(part(parts, 0)));
    }

    /** A part of the wrong type fails where it is used, which {@link Form#make} reports. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <T> T part(@Nullable Object[] parts, int index) {
        return (T) requireNonNull(parts[index]);
    }

    private static @Nullable Object[] contents(Optional<?> optional) {
        return new @Nullable Object[] {optional.orElse(null)};
    }

    private static String textOf(NativeCallException e) {
        String message = String.valueOf(e.getMessage());
        String start = String.valueOf(new NativeCallException(e.function(), e.status(), "").getMessage());
        return message.startsWith(start) ? message.substring(start.length()) : message;
    }

    /** Returns an empty string for one that was made of a single finding. */
    private static String headlineOf(BackendUnavailableException e) {
        String message = String.valueOf(e.getMessage());
        String end = e.findings().stream().map(Finding::toString).collect(joining("\n", ": ", ""));
        return message.endsWith(end) ? message.substring(0, message.length() - end.length()) : "";
    }

    private static BackendUnavailableException unavailable(String headline, List<Finding> findings) {
        if (!headline.isEmpty() || findings.size() != 1) {
            return new BackendUnavailableException(headline, findings);
        }
        Finding only = findings.getFirst();
        return new BackendUnavailableException(only.code(), only.message(), only.fix());
    }
}
