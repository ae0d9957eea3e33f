package org.backplane.module.tvmffi.call;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.backplane.module.Tensor;
import org.jspecify.annotations.Nullable;

/** Walks the arguments and results of a call, through their lists and maps. */
public final class Values {
    private Values() {}

    /** Returns a copy of the lists and maps in a value, with everything else replaced by what a function gives. */
    public static @Nullable Object map(@Nullable Object value, UnaryOperator<Object> leaf) {
        return map(value, leaf, 0);
    }

    public static @Nullable Object[] mapAll(@Nullable Object[] values, UnaryOperator<Object> leaf) {
        @Nullable Object[] mapped = new Object[values.length];
        for (int i = 0; i < mapped.length; i++) {
            mapped[i] = map(values[i], leaf);
        }
        return mapped;
    }

    private static @Nullable Object map(@Nullable Object value, UnaryOperator<Object> leaf, int depth) {
        Encoder.requireDepth(depth);
        return switch (value) {
            case null -> null;
            case List<?> items -> {
                List<@Nullable Object> copy = new ArrayList<>();
                items.forEach(item -> copy.add(map(item, leaf, depth + 1)));
                yield Collections.unmodifiableList(copy);
            }
            case Map<?, ?> entries -> {
                Map<@Nullable Object, @Nullable Object> copy = new LinkedHashMap<>();
                entries.forEach((key, item) -> copy.put(map(key, leaf, depth + 1), map(item, leaf, depth + 1)));
                yield Collections.unmodifiableMap(copy);
            }
            default -> leaf.apply(value);
        };
    }

    /** Closes what a kernel has returned and nobody gets. The caller's own arguments stay open. */
    public static void discard(@Nullable Object result, @Nullable Object[] arguments) {
        Set<Object> given = Collections.newSetFromMap(new IdentityHashMap<>());
        mapAll(arguments, argument -> given.add(argument));
        map(result, value -> {
            switch (value) {
                case Tensor tensor when tensor.unsafeStorage().isPresent() && !given.contains(tensor) -> tensor.close();
                case NativeFunction function when !given.contains(function) -> function.close();
                case NativeObject object -> object.close();
                default -> {}
            }
            return value;
        });
    }
}
