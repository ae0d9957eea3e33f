package org.backplane.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Work on a thread of its own. */
public record Background<T>(Thread thread, FutureTask<T> task) {
    public interface Action {
        void run() throws Exception;
    }

    public static <T> Background<T> call(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        return new Background<>(Thread.ofPlatform().daemon().start(task), task);
    }

    public static Background<?> run(Action work) {
        return call(() -> {
            work.run();
            return null;
        });
    }

    /** Returns once the thread waits for the resolver's state to change, or for a drain. It must not have ended. */
    public Background<T> waiting() {
        return inside(frame -> frame.getMethodName().equals("awaitChange")
                || frame.getClassName().endsWith(".Deadline"));
    }

    /** Returns once the thread runs a method of the class with this simple name. It must not have ended. */
    public Background<T> inside(String className) {
        return inside(frame -> frame.getClassName().endsWith("." + className));
    }

    @SuppressWarnings("ThreadPriorityCheck") // No event says where another thread is.
    private Background<T> inside(Predicate<StackTraceElement> place) {
        while (Stream.of(thread.getStackTrace()).noneMatch(place)) {
            assertThat(task.isDone())
                    .as("it ended instead of waiting: %s", task)
                    .isFalse();
            Thread.yield();
        }
        return this;
    }

    public T result() throws Exception {
        try {
            return task.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception cause ? cause : e;
        }
    }
}
