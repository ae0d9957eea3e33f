package org.backplane.linux.elf;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the dynamic linker needs to know of one shared library.
 *
 * @param rpath ignored by the linker, and so empty, when there is a run path
 * @param neededVersions for each needed library, the symbol versions that it must define
 * @param pin why it can never be unloaded, if so
 * @param imports the symbols that it takes from other libraries, weak ones too
 * @param executableStack whether loading it makes every thread's stack executable
 * @param threadStorage the bytes of its thread-local data
 */
public record ElfFile(
        Optional<String> soname,
        List<String> needed,
        List<String> rpath,
        Optional<List<String>> runpath,
        Map<String, List<String>> neededVersions,
        Set<String> definedVersions,
        Optional<String> pin,
        Set<String> imports,
        boolean executableStack,
        long threadStorage) {}
