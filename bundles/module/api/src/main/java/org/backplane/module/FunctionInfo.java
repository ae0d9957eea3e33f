package org.backplane.module;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a function says of itself. A C++ kernel says nothing unless it was compiled with
 * {@code TVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1}.
 *
 * @param metadata every key of its metadata whose value is not null
 * @param parameters those of a model's function; a kernel does not name its own
 */
public record FunctionInfo(
        String name,
        Optional<Signature> signature,
        Map<String, Object> metadata,
        Optional<String> doc,
        List<Parameter> parameters) {
    /**
     * One parameter of a model's function.
     *
     * @param type such as {@code float32[batch,16]}, or {@code Any} if the model does not say
     */
    public record Parameter(String name, String type) {
        @Override
        public String toString() {
            return name + ": " + type;
        }
    }

    public FunctionInfo {
        metadata = Map.copyOf(metadata);
        parameters = List.copyOf(parameters);
    }

    /** Describes a function whose parameters have no names. */
    public FunctionInfo(
            String name, Optional<Signature> signature, Map<String, Object> metadata, Optional<String> doc) {
        this(name, signature, metadata, doc, List.of());
    }
}
