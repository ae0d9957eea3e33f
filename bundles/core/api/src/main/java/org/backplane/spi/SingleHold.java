package org.backplane.spi;

import org.jspecify.annotations.Nullable;

/** Makes one count on a live object safe to close twice. The JIT compiler removes it where it does not escape. */
final class SingleHold<T> implements Hold<T> {
    private final Hold<T> count;
    private boolean closed;

    SingleHold(Hold<T> count) {
        this.count = count;
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("this hold on " + count + " is closed: take a new one");
        }
    }

    @Override
    public synchronized T get() {
        requireOpen();
        return count.get();
    }

    @Override
    public synchronized Hold<T> again() {
        requireOpen();
        return count.again();
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        count.close();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SingleHold<?> hold && count.equals(hold.count);
    }

    @Override
    public int hashCode() {
        return count.hashCode();
    }

    @Override
    public String toString() {
        return count.toString();
    }
}
