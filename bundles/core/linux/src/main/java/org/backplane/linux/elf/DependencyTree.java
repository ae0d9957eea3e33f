package org.backplane.linux.elf;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.backplane.api.Finding;
import org.jspecify.annotations.Nullable;

/**
 * What reading a library and its dependencies has shown.
 *
 * @param library the real path of the ELF file, after links and linker scripts
 * @param preloads dependencies to open first, in this order, since the dynamic linker would not find them
 * @param files every file of the tree
 * @param findings every fault, and warnings
 * @param parts what each file says, also of what loaded dependencies need in turn
 */
public record DependencyTree(
        Path library, List<Preload> preloads, List<Path> files, List<Finding> findings, Map<Path, ElfFile> parts) {
    /** Returns a file of the tree that makes every thread's stack executable as it loads. */
    public Optional<Path> asksForExecutableStack() {
        return parts.keySet().stream()
                .filter(file -> requireNonNull(parts.get(file)).executableStack())
                .findFirst();
    }

    /** Returns the findings, with a value in the fix for a lack of static thread-local storage. */
    public List<Finding> withThreadStorage(List<Finding> others, @Nullable String tunables) {
        return others.stream()
                .map(each -> each.code() == Finding.Code.NO_THREAD_STORAGE
                        ? ThreadStorage.explain(each, this, tunables)
                        : each)
                .toList();
    }

    /** A dependency, and the names by which it is needed that are not its soname. Each takes a {@link StubLibrary}. */
    public record Preload(Path file, Set<String> otherNames) {}
}
