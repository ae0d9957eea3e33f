package org.backplane.worker.wire;

import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.backplane.api.BackplaneException;
import org.jspecify.annotations.Nullable;

/**
 * How an exception crosses: with its message, cause and stack trace, as the nearest of its classes that the receiver can
 * see and make. A class is made through its {@link Form}, or else from the message.
 */
final class Exceptions {
    static final int DEEPEST_CAUSE = 16;
    private static final int MOST_FRAMES = 40;

    private Exceptions() {}

    static void write(Throwable thrown, ValueWriter writer, boolean withCause) {
        Output out = writer.out;
        writer.write(thrown.getMessage());
        writer.write(withCause ? thrown.getCause() : null);
        for (Class<?> type = thrown.getClass(); type != Object.class; type = type.getSuperclass()) {
            out.putString(type.getName());
            writer.writeAll(Form.of(type).map(form -> form.split(thrown)).orElse(new Object[0]));
        }
        out.putString("");
        List<StackTraceElement> frames = Stream.of(thrown.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().startsWith("org.backplane.worker.channel."))
                .limit(MOST_FRAMES)
                .toList();
        out.putInt(frames.size());
        for (StackTraceElement frame : frames) {
            out.putString(frame.getClassName());
            out.putString(frame.getMethodName());
            writer.write(frame.getFileName());
            out.putInt(frame.getLineNumber());
        }
    }

    static Throwable read(ValueReader reader) {
        Input in = reader.in;
        String message = (String) reader.read(String.class);
        Throwable cause = (Throwable) reader.read(Throwable.class);
        Optional<Throwable> nearest = Optional.empty();
        for (String name = in.getString(); !name.isEmpty(); name = in.getString()) {
            Object[] parts = reader.readAll(Object.class).toArray();
            if (nearest.isEmpty()) {
                nearest = reader.schema.exceptionNamed(name).flatMap(type -> make(type, parts, message, cause));
            }
        }
        Throwable thrown = nearest.orElseThrow(() -> new MalformedMessageException("an exception has no class"));
        List<StackTraceElement> frames = new ArrayList<>();
        for (int count = in.getCount(); count > 0; count--) {
            frames.add(new StackTraceElement(
                    in.getString(), in.getString(), (String) reader.read(String.class), in.getInt()));
        }
        frames.addAll(List.of(thrown.getStackTrace()));
        thrown.setStackTrace(frames.toArray(StackTraceElement[]::new));
        // This JVM has not run out of anything, and its application must not act as if it had.
        return thrown instanceof VirtualMachineError
                ? new BackplaneException("the call failed in the other process: " + thrown, thrown)
                : thrown;
    }

    private static Optional<Throwable> make(
            Class<? extends Throwable> type, Object[] parts, @Nullable String message, @Nullable Throwable cause) {
        Optional<Throwable> made = Form.of(type)
                .<Throwable>map(form -> type.cast(form.make(parts)))
                .or(() -> construct(type, List.of(String.class), message))
                .or(() -> construct(type, List.of(String.class, Throwable.class), message, cause));
        if (made.isPresent() && cause != null && made.get().getCause() == null) {
            try {
                made.get().initCause(cause);
            } catch (IllegalStateException _) {
                made.get().addSuppressed(cause); // Its constructor has said that it has none.
            }
        }
        return made;
    }

    private static Optional<Throwable> construct(
            Class<? extends Throwable> type, List<Class<?>> parameters, @Nullable Object... arguments) {
        try {
            Constructor<? extends Throwable> constructor = type.getConstructor(parameters.toArray(Class<?>[]::new));
            // A constructor may take the string for something other than the whole message.
            return Optional.<Throwable>of(constructor.newInstance(arguments))
                    .filter(made -> Objects.equals(made.getMessage(), arguments[0]));
        } catch (ReflectiveOperationException _) {
            return Optional.empty();
        }
    }
}
