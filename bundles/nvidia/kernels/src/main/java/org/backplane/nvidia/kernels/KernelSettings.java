package org.backplane.nvidia.kernels;

import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * The manager's settings.
 *
 * @param disabled why it must not compile
 * @param include the folder of the CUDA headers that the user has named
 */
record KernelSettings(
        Optional<Finding> disabled,
        Optional<Path> include,
        long cacheBytes,
        Function<String, @Nullable String> environment) {
    private static final String PREFIX = "backplane.kernels.";
    private static final String DISABLE = "NVTE_DISABLE_NVRTC";

    private static final long DEFAULT_CACHE_BYTES = 256L << 20;

    /** Throws {@code BAD_SETTING} for a value that cannot be read. */
    static KernelSettings of(
            Function<String, Optional<String>> setting, Function<String, @Nullable String> environment) {
        Optional<String> variable = Optional.ofNullable(environment.apply(DISABLE))
                .map(String::strip)
                .filter(text -> !text.isEmpty());
        Optional<Finding> disabled = Optional.empty();
        if (variable.filter(value -> isOn(DISABLE, value)).isPresent()) {
            disabled = Optional.of(disabledBy(DISABLE + "=" + variable.get(), "unset it, and restart the JVM"));
        } else if (setting.apply("compile")
                .filter(value -> !isOn(PREFIX + "compile", value))
                .isPresent()) {
            disabled = Optional.of(disabledBy(PREFIX + "compile", "set it to true"));
        }
        return new KernelSettings(
                disabled,
                setting.apply("include").map(UserText::path),
                setting.apply("cache.size").map(KernelSettings::bytes).orElse(DEFAULT_CACHE_BYTES),
                environment);
    }

    private static Finding disabledBy(String cause, String fix) {
        return new Finding(Finding.Code.BACKEND_MISSING, "compiling kernels is turned off by " + cause, fix);
    }

    private static boolean isOn(String name, String value) {
        return UserText.onOrOff(value).orElseThrow(() -> bad(name, value, "true or false, or 1 or 0"));
    }

    private static long bytes(String value) {
        return UserText.bytes(value)
                .orElseThrow(() -> bad(PREFIX + "cache.size", value, "a size such as 500M, or 0 for no cache"));
    }

    private static BackendUnavailableException bad(String name, String value, String expected) {
        return new BackendUnavailableException(
                Finding.Code.BAD_SETTING, name + " is '" + value + "'", "set it to " + expected);
    }
}
