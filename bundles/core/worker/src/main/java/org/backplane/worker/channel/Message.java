package org.backplane.worker.channel;

import org.backplane.worker.wire.Input;

/** What has arrived on a connection: a call, its answer, or the receipt for an answer. */
record Message(int flags, Input body) {
    static final int CALL = 0x1;
    static final int RECEIPT = 0x2;

    /** An answer is an exception. */
    static final int THROWN = 0x4;

    /** The sending thread's interrupt status, which moves with the thread of control. */
    static final int INTERRUPTED = 0x8;

    /** An answer names memory or objects that its sender must keep until the receipt. */
    static final int WANTS_RECEIPT = 0x10;

    /** The worker that answers cannot go on, and asks to be replaced. */
    static final int SPOILED = 0x20;

    boolean has(int flag) {
        return (flags & flag) != 0;
    }
}
