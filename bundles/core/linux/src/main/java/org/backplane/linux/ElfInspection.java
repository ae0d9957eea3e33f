package org.backplane.linux;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.backplane.api.Finding;
import org.backplane.engine.cache.CacheFolder;
import org.backplane.engine.platform.Inspection;
import org.backplane.engine.platform.LoadedFile;
import org.backplane.linux.elf.DependencyTree;
import org.backplane.linux.elf.ImportAudit;

/** A tree of ELF files, and what glibc needs in order to load it safely. */
record ElfInspection(DependencyTree tree, Function<String, Optional<LoadedFile>> loaded, CacheFolder cache)
        implements Inspection {
    @Override
    public Path library() {
        return tree.library();
    }

    @Override
    public List<Path> files() {
        return tree.files();
    }

    @Override
    public Set<Path> reachableFiles() {
        return tree.parts().keySet();
    }

    @Override
    public List<Finding> findings() {
        return tree.findings();
    }

    @Override
    public List<Path> loadOrder() {
        List<Path> libraries = new ArrayList<>();
        for (DependencyTree.Preload preload : tree.preloads()) {
            libraries.add(preload.file());
            preload.otherNames().forEach(name -> libraries.add(AliasLibraries.of(preload.file(), name, cache)));
        }
        libraries.add(tree.library());
        return List.copyOf(libraries);
    }

    @Override
    public Audit audit(Set<Path> trusted, Set<String> harmless) {
        return new ImportAudit(tree, trusted, harmless, loaded);
    }

    @Override
    public void prepareProcess(UnaryOperator<String> named) {
        tree.asksForExecutableStack().ifPresent(file -> ExecutableStacks.allow(named.apply(file.toString()), cache));
    }

    @Override
    public List<Finding> explain(List<Finding> failures) {
        return tree.withThreadStorage(failures, System.getenv("GLIBC_TUNABLES"));
    }
}
