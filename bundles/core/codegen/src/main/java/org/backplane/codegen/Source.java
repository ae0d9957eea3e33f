package org.backplane.codegen;

import static java.util.stream.Collectors.joining;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.backplane.runtime.CallbackType;
import org.backplane.runtime.Destination;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Holdable;
import org.backplane.runtime.JitHint;
import org.backplane.runtime.Linkage;
import org.backplane.runtime.Route;
import org.backplane.runtime.UpcallStub;
import org.backplane.spi.Hold;

/**
 * Java source that is being written, with indentation and imports.
 *
 * <p>The user's types appear by their full names, and generated locals start with {@code $}, so nothing that the user
 * has named can clash with an import or a local.
 */
final class Source {
    private static final List<Class<?>> IMPORTS = List.of(
            Arena.class,
            FunctionDescriptor.class,
            MemoryLayout.class,
            MemorySegment.class,
            ValueLayout.class,
            MethodHandle.class,
            MethodHandles.class,
            Reference.class,
            Thread.class,
            CallbackType.class,
            JitHint.class,
            Destination.class,
            Ffm.class,
            Gate.class,
            Handle.class,
            Hold.class,
            Holdable.class,
            Linkage.class,
            Route.class,
            UpcallStub.class);

    private final StringBuilder text = new StringBuilder();
    private int depth;

    @SuppressWarnings("AnnotateFormatMethod") // That annotation would become a dependency of every user's build.
    Source line(String format, Object... arguments) {
        text.repeat("    ", depth)
                .append(String.format(Locale.ROOT, format, arguments))
                .append('\n');
        return this;
    }

    Source lines(List<String> lines) {
        lines.forEach(each -> line("%s", each));
        return this;
    }

    Source blank() {
        text.append('\n');
        return this;
    }

    Source open(String format, Object... arguments) {
        line(format + " {", arguments);
        depth++;
        return this;
    }

    /** Closes a block and opens its continuation, such as {@code finally}. */
    Source next(String keywords) {
        depth--;
        return open("} %s", keywords);
    }

    Source close() {
        depth--;
        return line("}");
    }

    String toFile(String packageName) {
        String imports = IMPORTS.stream()
                .filter(type -> Pattern.compile("(?<![\\w.])" + type.getSimpleName() + "\\b")
                        .matcher(text)
                        .find())
                .map(type -> "import " + type.getName() + ";\n")
                .collect(joining());
        return (packageName.isEmpty() ? "" : "package " + packageName + ";\n\n") + imports + "\n" + text;
    }
}
