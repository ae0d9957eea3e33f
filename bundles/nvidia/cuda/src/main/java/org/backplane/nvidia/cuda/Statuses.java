package org.backplane.nvidia.cuda;

import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToIntBiFunction;
import org.backplane.api.NativeCallException;
import org.jspecify.annotations.Nullable;

/**
 * Turns a {@code CUresult} into text and exceptions.
 *
 * @param replaceWorker hears of a sticky error, and tells whether this process is a worker
 */
record Statuses(StartBinding driver, Predicate<String> replaceWorker) {
    private static final String REPLACED =
            "; earlier work on the device has failed, so the worker is replaced, and its buffers and streams end";
    private static final String STICKY =
            "; earlier work on the device has failed, and every later call fails alike until the JVM restarts"
                    + " (with cuda in backplane.isolate, a new worker would take over)";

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
        String text = name(status).orElse("a status that the driver has no name for")
                + description(status).map(more -> " (" + more + ")").orElse("");
        return !isSticky(status) ? text : text + (replaceWorker.test(text) ? REPLACED : STICKY);
    }

    private static boolean isSticky(int status) {
        return switch (status) {
            case StartBinding.CUDA_ERROR_CONTAINED,
                    StartBinding.CUDA_ERROR_ILLEGAL_ADDRESS,
                    StartBinding.CUDA_ERROR_LAUNCH_TIMEOUT,
                    StartBinding.CUDA_ERROR_ASSERT,
                    StartBinding.CUDA_ERROR_HARDWARE_STACK_ERROR,
                    StartBinding.CUDA_ERROR_ILLEGAL_INSTRUCTION,
                    StartBinding.CUDA_ERROR_MISALIGNED_ADDRESS,
                    StartBinding.CUDA_ERROR_INVALID_ADDRESS_SPACE,
                    StartBinding.CUDA_ERROR_INVALID_PC,
                    StartBinding.CUDA_ERROR_LAUNCH_FAILED,
                    StartBinding.CUDA_ERROR_TENSOR_MEMORY_LEAK,
                    StartBinding.CUDA_ERROR_MPS_CLIENT_TERMINATED,
                    StartBinding.CUDA_ERROR_EXTERNAL_DEVICE -> true;
            default -> false;
        };
    }

    void check(String function, int status) {
        if (status != StartBinding.CUDA_SUCCESS) {
            throw new NativeCallException(function, status, describe(status));
        }
    }
}
