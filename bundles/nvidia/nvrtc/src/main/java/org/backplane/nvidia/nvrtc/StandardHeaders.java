package org.backplane.nvidia.nvrtc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.backplane.api.BackendUnavailableException;
import org.backplane.runtime.CacheEntry;
import org.backplane.spi.BackendContext;

/**
 * The standard C and C++ headers for device code, which NVRTC lacks. They are written to a folder, since a header that
 * is passed in memory would hide the program's own file of that name. It is thread-safe.
 */
final class StandardHeaders {
    /** The resources in {@code include}. Each C header also declares its names in {@code std}. */
    private static final List<String> C_HEADERS = List.of(
            "assert",
            "float",
            "inttypes",
            "limits",
            "math",
            "stdbool",
            "stddef",
            "stdint",
            "stdio",
            "stdlib",
            "string");

    private static final List<String> OTHER_RESOURCES =
            List.of("backplane_prelude.h", "algorithm", "initializer_list", "new");

    /** These make the header of that name in CUDA's C++ library visible in {@code std}. */
    private static final List<String> FROM_CCCL = List.of(
            "array",
            "bit",
            "complex",
            "concepts",
            "functional",
            "iterator",
            "limits",
            "numeric",
            "optional",
            "ratio",
            "span",
            "tuple",
            "type_traits",
            "utility",
            "variant");

    private final Map<String, String> texts = new TreeMap<>();
    private final Path folder;

    private StandardHeaders(Path parent) {
        for (String name : C_HEADERS) {
            texts.put(name + ".h", resource(name + ".h"));
            texts.put("c" + name, "#include \"" + name + ".h\"\n");
        }
        OTHER_RESOURCES.forEach(name -> texts.put(name, resource(name)));
        for (String name : FROM_CCCL) {
            texts.put(
                    name,
                    "#pragma once\n#include <cuda/std/" + name + ">\nnamespace std { using namespace ::cuda::std; }\n");
        }
        // Processes with other releases of this bundle may share the parent.
        this.folder = parent.resolve("include-" + HexFormat.of().toHexDigits(texts.hashCode()));
    }

    /** Keeps them in the backend's cache folder, or where there is none in a temporary one. */
    static StandardHeaders in(BackendContext context) throws IOException {
        try {
            return new StandardHeaders(context.cacheFolder());
        } catch (BackendUnavailableException noCache) {
            StandardHeaders headers = new StandardHeaders(Files.createTempDirectory("backplane-nvrtc"));
            context.onClose(headers::deleteWithParent);
            return headers;
        }
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(StandardHeaders.class.getResourceAsStream("/include/" + name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path folder() {
        return folder;
    }

    /** Writes each header that is missing or damaged, as after a cache was cleared under a running JVM. */
    void restore() throws IOException {
        for (Map.Entry<String, String> header : texts.entrySet()) {
            Path file = folder.resolve(header.getKey());
            byte[] bytes = header.getValue().getBytes(UTF_8);
            if (file.toFile().length() != bytes.length || !Arrays.equals(Files.readAllBytes(file), bytes)) {
                CacheEntry.restoreFolder(folder);
                Path next = Files.createTempFile(folder, header.getKey(), ".next");
                try {
                    Files.move(Files.write(next, bytes), file, StandardCopyOption.ATOMIC_MOVE);
                } finally {
                    Files.deleteIfExists(next);
                }
            }
        }
    }

    private void deleteWithParent() throws IOException {
        for (String name : texts.keySet()) {
            Files.deleteIfExists(folder.resolve(name));
        }
        Files.deleteIfExists(folder);
        Files.deleteIfExists(folder.getParent());
    }
}
