package org.backplane.module;

import java.util.Map;
import java.util.Optional;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The service that loads one kind of module in a {@code library_bin}. Register it with the property {@link #KIND}. The
 * best-ranked one is used, and with none the runtime's own loader.
 */
@ConsumerType
@FunctionalInterface
public interface ModuleLoader {
    /** The service property with the kind, such as {@code cuda}. */
    String KIND = "backplane.module.kind";

    /** A loaded module. It must be thread-safe. */
    @ConsumerType
    @FunctionalInterface
    interface Content extends AutoCloseable {
        /** Returns its functions by name. It is asked once. */
        Map<String, PackedFunction> functions();

        /** Returns bits such as {@link ModulePart#RUNNABLE}. */
        default int propertyMask() {
            return ModulePart.RUNNABLE;
        }

        /** Returns a function's metadata, in TVM-FFI's JSON. */
        default Optional<String> metadata(String function) {
            return Optional.empty();
        }

        default Optional<String> doc(String function) {
            return Optional.empty();
        }

        /** Is called when its generation has ended. */
        @Override
        default void close() {}
    }

    /**
     * Makes a module from its bytes.
     *
     * @throws Exception to refuse them, and with them the whole library
     */
    Content load(byte[] bytes) throws Exception;
}
