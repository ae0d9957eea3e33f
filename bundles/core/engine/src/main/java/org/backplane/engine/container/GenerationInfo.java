package org.backplane.engine.container;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;

/**
 * What a generation offers, as plain values that refer to no class of its bundle.
 *
 * @param symbols each bound function's C name, and whether the library has it
 */
public record GenerationInfo(
        String name,
        LibraryVersion version,
        Optional<Path> path,
        Set<String> features,
        SortedMap<String, Boolean> symbols,
        List<Finding> warnings) {}
