package org.backplane.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A message from a peer. It is immutable. */
public final class Notification {
    private final String sender;
    private final byte[] message;

    public Notification(String sender, byte[] message) {
        this.sender = requireNonNull(sender, "sender");
        this.message = message.clone();
    }

    /** Returns the name of the agent that sent it. */
    public String sender() {
        return sender;
    }

    public byte[] message() {
        return message.clone();
    }

    /** Returns the message, read as UTF-8. */
    public String text() {
        return new String(message, UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Notification that && sender.equals(that.sender) && Arrays.equals(message, that.message);
    }

    @Override
    public int hashCode() {
        return 31 * sender.hashCode() + Arrays.hashCode(message);
    }

    @Override
    public String toString() {
        return message.length + " bytes from " + sender;
    }
}
