package org.backplane.launcher.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;

/** One message between a client and a server. On the wire it is its kind's letter, a length of four bytes and a body. */
record Message(Kind kind, ByteBuffer body) {
    /** Both sides must have the same. {@link Kind#HELLO} and {@link Kind#REFUSED} never change. */
    static final String PROTOCOL = "1";

    static final int MAX_BYTES = 16 << 20;

    enum Kind {
        /** The client's first: the protocol and its working folder. The server returns an empty one. */
        HELLO('H'),
        /** The server's answer to a client that it cannot serve, with the reason. */
        REFUSED('X'),
        /** From the client: commands to run. The server ends its answer with {@link #FINISHED}. */
        RUN('R'),
        /** From the client, at any time: Ctrl-C. */
        INTERRUPT('I'),
        /** From the client, the words so far. From the server, what may follow them. */
        COMPLETE('C'),
        /** From the server, that a command waits for input. From the client, some bytes, or none at their end. */
        INPUT('0'),
        OUTPUT('1'),
        ERROR('2'),
        /** Whether the commands succeeded, and whether the shell is still open. */
        FINISHED('F');

        private final byte letter;

        Kind(char letter) {
            this.letter = (byte) letter;
        }

        private static Kind of(byte letter) throws IOException {
            for (Kind kind : values()) {
                if (kind.letter == letter) {
                    return kind;
                }
            }
            throw new IOException("it does not speak Backplane's protocol");
        }
    }

    static Message of(Kind kind, byte[] bytes) {
        return new Message(kind, ByteBuffer.wrap(bytes));
    }

    static Message ofText(Kind kind, String text) {
        return of(kind, text.getBytes(UTF_8));
    }

    /** Each word ends with a NUL. */
    static Message ofWords(Kind kind, List<String> words) {
        return ofText(kind, words.isEmpty() ? "" : String.join("\0", words) + "\0");
    }

    byte[] bytes() {
        byte[] bytes = new byte[body.remaining()];
        body.duplicate().get(bytes);
        return bytes;
    }

    String text() {
        return new String(bytes(), UTF_8);
    }

    List<String> words() {
        List<String> parts = List.of(text().split("\0", -1));
        return parts.subList(0, parts.size() - 1);
    }

    void writeTo(SocketChannel channel) throws IOException {
        ByteBuffer all = ByteBuffer.allocate(1 + Integer.BYTES + body.remaining());
        all.put(kind.letter).putInt(body.remaining()).put(body.duplicate()).flip();
        synchronized (channel) {
            while (all.hasRemaining()) {
                channel.write(all);
            }
        }
    }

    static Message readFrom(SocketChannel channel) throws IOException {
        ByteBuffer head = read(channel, 1 + Integer.BYTES);
        Kind kind = Kind.of(head.get());
        int length = head.getInt();
        if (length < 0 || length > MAX_BYTES) {
            throw new IOException("a message is longer than " + MAX_BYTES + " bytes");
        }
        return new Message(kind, read(channel, length));
    }

    private static ByteBuffer read(SocketChannel channel, int length) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(length);
        while (buffer.hasRemaining()) {
            if (channel.read(buffer) < 0) {
                throw new EOFException("it closed the connection");
            }
        }
        return buffer.flip();
    }
}
