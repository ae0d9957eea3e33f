package org.backplane.resolver.elf;

import java.nio.file.Path;
import java.util.List;
import org.backplane.api.Finding;

/**
 * What reading a library and its dependencies has shown.
 *
 * @param library the real path of the ELF file, after links and linker scripts
 * @param preloads dependencies to open first, in this order, since the dynamic linker would not find them
 * @param files every file of the tree
 * @param findings every fault, and warnings
 */
public record Inspection(Path library, List<Path> preloads, List<Path> files, List<Finding> findings) {}
