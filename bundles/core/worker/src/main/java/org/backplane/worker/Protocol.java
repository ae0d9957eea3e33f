package org.backplane.worker;

import java.nio.file.Path;
import java.util.List;

/** The two root objects that a worker's life is run through. */
final class Protocol {
    /** The id of each in its own process. Services have the ids below it. */
    static final long ROOT = -1;

    static final List<Class<?>> TYPES = List.of(Parent.class, Child.class);

    private Protocol() {}

    interface Parent {
        /** Says that the worker is up, and gives the descriptor of its listening socket. */
        void ready(int socket);

        void log(System.Logger.Level level, String message);
    }

    /** A program is known by the id of its first service, and the others count down from that. */
    interface Child {
        /** Loads a program's classes, so that its request can be read. */
        void define(Path classPath, List<String> types);

        Object start(long id, String name, String main, List<String> services, Object request) throws Exception;

        void close(long id);
    }
}
