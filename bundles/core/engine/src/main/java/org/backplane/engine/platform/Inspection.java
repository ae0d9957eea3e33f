package org.backplane.engine.platform;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.backplane.api.Finding;

/** What reading a library and its dependencies has shown, and how to load them. */
public interface Inspection {
    /** What the imports of the files say about the harm that their code could do. Each finding is a warning. */
    interface Audit {
        /** Returns a finding unless the files are known to leave no thread, handler or pointer behind. */
        Optional<Finding> cannotUnload();

        /** Returns a finding if a call could replace one of the JVM's signal handlers. */
        Optional<Finding> mayTakeSignals();

        /** Returns the finding of {@link #cannotUnload}, from words such as "libx.so imports pthread_create". */
        static Finding leavesSomething(String importer) {
            return new Finding(
                    Finding.Code.CANNOT_UNLOAD,
                    importer + ", so it could leave a thread, a handler or a pointer behind, and is never unloaded",
                    "nothing, unless it is swapped often; then restart the JVM from time to time, or build it without that");
        }
    }

    /** Returns the real path of the library, after links and linker scripts. */
    Path library();

    /** Returns the library and the dependencies that loading it looks for. */
    List<Path> files();

    /** Returns those files, and also what the dependencies that are loaded already need in turn. */
    Set<Path> reachableFiles();

    /** Returns every fault, and warnings. */
    List<Finding> findings();

    /** Returns what to open, in order: first what the dynamic linker would not find, and last the library. */
    List<Path> loadOrder();

    /**
     * Audits the imports of the reachable files.
     *
     * @param trusted files that stay loaded, and are known to keep no pointer into a library that has ended
     * @param harmless imports that the backend vouches for
     */
    Audit audit(Set<Path> trusted, Set<String> harmless);

    /**
     * Makes this JVM fit to open the files.
     *
     * @param named turns a file's path into what messages call it
     */
    void prepareProcess(UnaryOperator<String> named);

    /** Completes the findings of a failure to open the files with what reading them has shown. */
    List<Finding> explain(List<Finding> failures);
}
