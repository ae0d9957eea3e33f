package org.backplane.deploy.folder;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.backplane.runtime.Threads;

/** Puts one kind of file into service. Calls for one target never overlap, and those for different targets do. */
public interface Installer {
    /**
     * One file to put into service.
     *
     * @param earlier what the target last accepted, in this run or an earlier one
     * @param outcome to complete with whether anything changed, or with a {@link Refusal}
     */
    record Request(String target, Snapshot snapshot, Optional<Snapshot> earlier, CompletableFuture<Boolean> outcome) {
        /** Does the work on a thread of its own, so that a file which hangs holds up no other. */
        public void completeWith(Callable<Boolean> work) {
            Threads.start("deploy " + target, () -> {
                try {
                    outcome.complete(work.call());
                } catch (Throwable e) {
                    outcome.completeExceptionally(e);
                }
            });
        }
    }

    /** Returns what a file provides, such as a module's name, or nothing for a file of another kind. */
    Optional<String> targetOf(Path file);

    /** Names a target in a message, as in "the module add". */
    String describe(String target);

    /** Begins the installations that are due together. Contents that already serve must be left as they are. */
    void install(List<Request> requests);

    /** Takes a target out of service, since its last file has gone. */
    void uninstall(String target) throws Exception;
}
