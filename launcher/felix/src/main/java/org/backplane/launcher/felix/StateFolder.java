package org.backplane.launcher.felix;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The ownership of a folder that {@code backplane.state} names. Two owners would overwrite each other's choices.
 *
 * <p>The file {@code owner.lock} is empty, and locked by the owner. The text in {@code owner} only serves messages.
 */
public final class StateFolder implements Closeable {
    /** What kind of process owns a folder. */
    public enum Owner {
        SERVER("server"),
        SHELL("shell"),
        APPLICATION("application"),
        /** It ends soon, so others wait for it. */
        COMMAND("command");

        private final String word;

        Owner(String word) {
            this.word = word;
        }
    }

    /** Thrown when another process, or another framework in this one, owns the folder. */
    public static final class InUseException extends IOException {
        private static final long serialVersionUID = 1;

        private InUseException(String message) {
            super(message);
        }
    }

    private static final String LOCK = "owner.lock";
    private static final String NOTE = "owner";
    private static final Duration COMMAND_OWNER_TIMEOUT = Duration.ofSeconds(60);
    /** Long enough for a new owner to write its note, and for a killed one to be gone. */
    private static final Duration OTHER_OWNER_TIMEOUT = Duration.ofSeconds(1);

    private final @Nullable ProcessLock lock;

    private StateFolder(@Nullable ProcessLock lock) {
        this.lock = lock;
    }

    /** Takes the folder. One that cannot be written needs no owner, and the resolver reports it at the first choice. */
    public static StateFolder claim(Path folder, Owner claimant) throws IOException {
        long start = System.nanoTime();
        while (true) {
            Optional<ProcessLock> lock;
            try {
                if (!Files.isDirectory(folder)) {
                    Files.createDirectories(folder);
                }
                lock = ProcessLock.tryAcquire(folder, LOCK);
            } catch (IOException cannotBeWritten) {
                return new StateFolder(null);
            }
            if (lock.isPresent()) {
                writeNote(folder, claimant);
                return new StateFolder(lock.get());
            }
            String owner = readNote(folder);
            Duration timeout = owner.startsWith(Owner.COMMAND.word) ? COMMAND_OWNER_TIMEOUT : OTHER_OWNER_TIMEOUT;
            if (System.nanoTime() - start > timeout.toNanos()) {
                throw new InUseException("the state folder " + folder + " belongs to a running Backplane " + owner
                        + "\n  fix: "
                        + (owner.startsWith(Owner.SERVER.word) ? "ask it with backplane client" : "end that")
                        + ", or set backplane.state to another folder");
            }
            try {
                Thread.sleep(50);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted while waiting for the state folder " + folder);
            }
        }
    }

    private static void writeNote(Path folder, Owner owner) {
        try {
            Files.writeString(
                    folder.resolve(NOTE),
                    owner.word + " (process " + ProcessHandle.current().pid() + ")\n");
        } catch (IOException _) {
            // On a full disk the lock holds all the same.
        }
    }

    private static String readNote(Path folder) {
        try {
            return Files.readString(folder.resolve(NOTE)).strip();
        } catch (IOException _) {
            return "process";
        }
    }

    @Override
    public void close() throws IOException {
        if (lock != null) {
            lock.close();
        }
    }
}
