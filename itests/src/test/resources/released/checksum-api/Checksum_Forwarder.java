package org.backplane.example.checksum;

import java.lang.Thread;
import org.backplane.runtime.JitHint;
import org.backplane.runtime.Destination;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Route;

/** Forwards each call through a generation's gate, or throws the stub's findings. */
@javax.annotation.processing.Generated("org.backplane.codegen.BackplaneProcessor")
@SuppressWarnings({"deprecation", "removal", "try", "NullAway"})
record Checksum_Forwarder(Route $route) implements org.backplane.example.checksum.Checksum {

    static Checksum_Forwarder $create(Route $route) {
        return new Checksum_Forwarder($route);
    }

    @Override
    public String toString() {
        return $route.toString();
    }

    private static final JitHint HINT = JitHint.create();

    @Override
    public long crc32(byte[] data) {
        Destination $to = HINT.get();
        long $thread = Thread.currentThread().threadId();
        if ($route.tryEnterAtHome($to, $thread)) {
            try {
                return ((org.backplane.example.checksum.Checksum) $to.implementation()).crc32(data);
            } finally {
                Route.exitAtHome($thread);
            }
        } else {
            return crc32$routed(data);
        }
    }

    private long crc32$routed(byte[] data) {
        Destination $to = $route.destination();
        int $ticket;
        while (($ticket = $to.gate().tryEnter()) == Gate.REFUSED) {
            $to = $route.await();
        }
        try {
            return ((org.backplane.example.checksum.Checksum) $to.implementation()).crc32(data);
        } finally {
            $to.gate().exit($ticket);
        }
    }

    @Override
    public java.lang.String engine() {
        Destination $to = HINT.get();
        long $thread = Thread.currentThread().threadId();
        if ($route.tryEnterAtHome($to, $thread)) {
            try {
                return ((org.backplane.example.checksum.Checksum) $to.implementation()).engine();
            } finally {
                Route.exitAtHome($thread);
            }
        } else {
            return engine$routed();
        }
    }

    private java.lang.String engine$routed() {
        Destination $to = $route.destination();
        int $ticket;
        while (($ticket = $to.gate().tryEnter()) == Gate.REFUSED) {
            $to = $route.await();
        }
        try {
            return ((org.backplane.example.checksum.Checksum) $to.implementation()).engine();
        } finally {
            $to.gate().exit($ticket);
        }
    }
}
