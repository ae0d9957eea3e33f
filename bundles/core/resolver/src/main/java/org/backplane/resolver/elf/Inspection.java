package org.backplane.resolver.elf;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.backplane.api.Finding;

/**
 * What reading a library and its dependencies has shown.
 *
 * @param library the real path of the ELF file, after links and linker scripts
 * @param preloads dependencies to open first, in this order, since the dynamic linker would not find them
 * @param files every file of the tree
 * @param findings every fault, and warnings
 */
public record Inspection(Path library, List<Preload> preloads, List<Path> files, List<Finding> findings) {
    /** A dependency, and the names by which it is needed that are not its soname. Each takes a {@link Signpost}. */
    public record Preload(Path file, Set<String> otherNames) {}
}
