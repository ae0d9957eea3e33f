package org.backplane.windows.pe;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.backplane.api.Finding;
import org.backplane.engine.platform.Inspection;

/**
 * A DLL and its dependencies outside Windows and the JVM.
 *
 * @param parts in the order to open them, so the library is last
 */
record DllTree(Path library, Map<Path, PeFile> parts, List<Finding> findings) implements Inspection {
    @Override
    public List<Path> files() {
        return loadOrder().reversed();
    }

    @Override
    public Set<Path> reachableFiles() {
        return parts.keySet();
    }

    @Override
    public List<Path> loadOrder() {
        return List.copyOf(parts.keySet());
    }

    @Override
    public Audit audit(Set<Path> trusted, Set<String> harmless) {
        return new DllAudit(parts, trusted, harmless);
    }

    @Override
    public void prepareProcess(UnaryOperator<String> named) {}

    @Override
    public List<Finding> explain(List<Finding> failures) {
        return failures;
    }
}
