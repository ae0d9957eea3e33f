package org.backplane.module;

import java.util.Map;
import java.util.Optional;

/**
 * What a function says of itself. A C++ kernel says nothing unless it was compiled with
 * {@code TVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1}.
 *
 * @param metadata every key of its metadata whose value is not null
 */
public record FunctionInfo(
        String name, Optional<Signature> signature, Map<String, Object> metadata, Optional<String> doc) {
    public FunctionInfo {
        metadata = Map.copyOf(metadata);
    }
}
