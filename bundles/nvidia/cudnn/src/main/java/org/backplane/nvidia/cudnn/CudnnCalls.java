package org.backplane.nvidia.cudnn;

import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.backplane.api.Finding;
import org.backplane.api.NativeCallException;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.nvidia.dnn.CudnnVersion;
import org.backplane.nvidia.spi.CudaWheel;
import org.backplane.spi.CallThreads;
import org.jspecify.annotations.Nullable;

/** One generation's binding to cuDNN, with its threads and the check of its statuses. It is thread-safe. */
final class CudnnCalls {
    private static final int LONGEST_ERROR = 64 << 10;

    private final CudnnBinding binding;
    private final CudnnVersion version;
    private final LazyDependencies dependencies;
    private final CallThreads threads;
    private volatile @Nullable String lastError;

    CudnnCalls(CudnnBinding binding, CudnnVersion version, LazyDependencies dependencies, CallThreads threads) {
        this.binding = binding;
        this.version = version;
        this.dependencies = dependencies;
        this.threads = threads;
    }

    CudnnBinding binding() {
        return binding;
    }

    CudnnVersion version() {
        return version;
    }

    LazyDependencies dependencies() {
        return dependencies;
    }

    CallThreads threads() {
        return threads;
    }

    Optional<String> lastError() {
        return Optional.ofNullable(lastError);
    }

    /** Makes a call that gives back one handle or size. */
    long result(String function, ToIntFunction<long[]> call) {
        long[] out = new long[1];
        check(function, call.applyAsInt(out));
        return out[0];
    }

    void check(String function, int status) {
        check(function, "", status);
    }

    /** cuDNN keeps its last error for each OS thread, so nothing may park between the call and this. */
    void check(String function, Object subject, int status) {
        if (status == CudnnBinding.CUDNN_STATUS_SUCCESS) {
            return;
        }
        String text = takeErrorText();
        StringBuilder message = new StringBuilder(binding.cudnnGetErrorString(status));
        if (!subject.toString().isEmpty()) {
            message.append(" for ").append(subject);
        }
        if (!text.isEmpty()) {
            lastError = text;
            message.append(": ").append(text);
        }
        throw new NativeCallException(function, status, message.toString());
    }

    /** Returns and clears the text that cuDNN keeps for this OS thread. */
    String takeErrorText() {
        byte[] bytes = new byte[LONGEST_ERROR];
        binding.cudnnGetLastErrorString(bytes, bytes.length - 1);
        return MemorySegment.ofArray(bytes).getString(0).strip();
    }

    void requireCudaGraphs(String function) {
        if (!binding.hasCudaGraphs()) {
            throw tooOld(function, function, "9.5");
        }
    }

    UnsupportedFunctionException tooOld(String function, Object what, Object needed) {
        return new UnsupportedFunctionException(
                function,
                new Finding(
                        Finding.Code.VERSION_MISMATCH,
                        "%s is unavailable: it needs cuDNN %s, and this is %s".formatted(what, needed, version),
                        "use a newer cuDNN (pip install --upgrade %s), and restart"
                                .formatted(CudaWheel.CUDNN.nameFor((int) (binding.cudnnGetCudartVersion() / 1000)))));
    }
}
