package org.backplane.worker;

import java.nio.file.Path;
import java.time.Duration;

/** What a worker needs of the core. It is thread-safe. */
public interface WorkerEnvironment {
    /** Returns a folder of this worker alone, which only this user can enter. */
    Path folder();

    /** Returns how long a call may take, or zero for no limit. */
    Duration callDeadline();

    /** Returns how long a program may take to start or to close. */
    Duration loadTimeout();

    /** Hears that a process serves. */
    void started(long pid);

    /** Hears that a process has ended, and how. */
    void ended(long pid, String how);
}
