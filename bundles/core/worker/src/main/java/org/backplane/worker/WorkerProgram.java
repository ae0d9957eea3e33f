package org.backplane.worker;

import java.nio.file.Path;

/** What runs in a worker. It is made there with its public constructor that takes nothing, once for each process. */
public interface WorkerProgram extends AutoCloseable {
    /** The worker as its programs see it. */
    interface Context {
        /** Returns a folder of this process alone, which its parent removes. */
        Path folder();

        /** Returns the loader of the classes of all the worker's programs. */
        ClassLoader classLoader();

        /** Has the worker replaced as soon as it next answers a call. The reason ends its output. */
        void spoil(String reason);
    }

    /** Starts with {@link Program#request}, and returns what becomes {@link Installation#report}. */
    Object start(Object request, Context context) throws Exception;

    /** Returns its implementation of one of {@link Program#services}. */
    Object service(Class<?> type);

    @Override
    void close();
}
