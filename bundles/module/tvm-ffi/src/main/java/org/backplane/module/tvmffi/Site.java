package org.backplane.module.tvmffi;

import java.util.function.Consumer;
import org.backplane.module.FunctionInfo;
import org.backplane.runtime.Route;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** Where the calls of one function handle go, and what keeps their library loaded while they run. */
interface Site {
    /**
     * Begins a call in the common case alone, and otherwise returns null. Such a call uses {@link Frames#home()}, and
     * ends with {@link #exitAtHome()}.
     */
    default @Nullable Target tryEnterAtHome() {
        return null;
    }

    static void exitAtHome() {
        Route.exitAtHome(Thread.currentThread().threadId());
    }

    /** Begins any call. It may leave a note in the frame's ticket. */
    Target enter(long frame);

    void exit(Target target, long frame, boolean failed);

    /** Keeps an entered function callable after the call has left, for work that is queued. */
    default Hold<?> hold(Target entered) {
        return entered.home().root().hold();
    }

    /** Checks the function's metadata now, and that of every later generation. The check refuses by throwing. */
    void require(Consumer<FunctionInfo> check);

    FunctionInfo info();

    void close();
}
