package org.backplane.module.tvmffi.call;

import java.util.function.Consumer;
import org.backplane.module.FunctionInfo;
import org.backplane.module.tvmffi.abi.CallFrames;
import org.backplane.runtime.Route;
import org.backplane.spi.Hold;
import org.jspecify.annotations.Nullable;

/** Where the calls of one function handle go, and what keeps their library loaded while they run. */
public interface FunctionLink {
    /**
     * Begins a platform thread's outermost call, and returns null for any other. Such a call uses {@link CallFrames#home()}, and
     * ends with {@link #exitAtHome()}.
     */
    default @Nullable CallTarget tryEnterAtHome() {
        return null;
    }

    static void exitAtHome() {
        Route.exitAtHome(Thread.currentThread().threadId());
    }

    /** Begins any call. It may leave a note in the frame's ticket. */
    CallTarget enter(long frame);

    void exit(CallTarget target, long frame, boolean failed);

    /** Keeps an entered function callable after the call has left, for work that is queued. */
    default Hold<?> hold(CallTarget entered) {
        return entered.owner().root().hold();
    }

    /** Checks the function's metadata now, and that of every later generation. The check refuses by throwing. */
    void require(Consumer<FunctionInfo> check);

    FunctionInfo info();

    void close();
}
