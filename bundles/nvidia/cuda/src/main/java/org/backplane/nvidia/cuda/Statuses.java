package org.backplane.nvidia.cuda;

import java.util.Optional;
import java.util.function.ToIntBiFunction;
import org.backplane.api.NativeCallException;
import org.jspecify.annotations.Nullable;

/** Turns a {@code CUresult} into text and exceptions. */
record Statuses(StartBinding driver) {
    Optional<String> name(int status) {
        return text(driver::cuGetErrorName, status);
    }

    Optional<String> description(int status) {
        return text(driver::cuGetErrorString, status);
    }

    private static Optional<String> text(ToIntBiFunction<Integer, @Nullable String[]> function, int status) {
        @Nullable String[] text = new String[1];
        return function.applyAsInt(status, text) == StartBinding.CUDA_SUCCESS
                ? Optional.ofNullable(text[0])
                : Optional.empty();
    }

    String describe(int status) {
        return name(status).orElse("a status that the driver has no name for")
                + description(status).map(text -> " (" + text + ")").orElse("");
    }

    void check(String function, int status) {
        if (status != StartBinding.CUDA_SUCCESS) {
            throw new NativeCallException(function, status, describe(status));
        }
    }
}
