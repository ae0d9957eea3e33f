package org.backplane.launcher.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.backplane.launcher.remote.Message.Kind;
import org.backplane.launcher.shell.Session;
import org.osgi.framework.BundleContext;

/**
 * One client, as the server sees it. This thread reads its messages, and a second runs its commands.
 *
 * <p>When the client vanishes, the running command may finish, since a swap or an update should not be cut short. No
 * further one starts.
 */
final class ClientConnection implements Runnable {
    private static final Duration ABANDONED_COMMAND_TIMEOUT = Duration.ofSeconds(60);
    private static final int MAX_CHUNK_BYTES = 64 << 10;

    private final BundleContext context;
    private final SocketChannel channel;
    private final ExecutorService commands = Executors.newSingleThreadExecutor();
    /** A command's thread may be interrupted, which would close the channel if that thread were writing to it. */
    private final ExecutorService writer = Executors.newSingleThreadExecutor();

    private final BlockingQueue<Message> input = new LinkedBlockingQueue<>();

    ClientConnection(BundleContext context, SocketChannel channel) {
        this.context = context;
        this.channel = channel;
    }

    @Override
    public void run() {
        try (channel) {
            Message hello = Message.readFrom(channel);
            Session session;
            try {
                session = open(hello);
            } catch (IllegalArgumentException | IllegalStateException e) {
                Message.ofText(Kind.REFUSED, String.valueOf(e.getMessage())).writeTo(channel);
                return;
            }
            try (session) {
                serve(session);
            }
        } catch (IOException | InterruptedException _) {
            // The client left before it had a session.
        } finally {
            commands.shutdownNow();
            writer.shutdown();
        }
    }

    private Session open(Message hello) {
        List<String> words = hello.words();
        if (hello.kind() != Kind.HELLO || words.size() != 2 || !words.getFirst().equals(Message.PROTOCOL)) {
            throw new IllegalArgumentException(
                    "it is of another release\n  fix: run the client of " + System.getProperty("backplane.home"));
        }
        return new Session(context, new Input(), printer(Kind.OUTPUT), printer(Kind.ERROR), Path.of(words.getLast()));
    }

    private void serve(Session session) throws InterruptedException {
        try (channel) {
            Message.ofText(Kind.HELLO, "").writeTo(channel);
            while (true) {
                Message message = Message.readFrom(channel);
                switch (message.kind()) {
                    case RUN, COMPLETE -> commands.execute(() -> answer(session, message));
                    case INTERRUPT -> session.interrupt();
                    case INPUT -> input.add(message);
                    default -> throw new IOException("a client sent " + message.kind());
                }
            }
        } catch (IOException clientHasLeft) {
            session.abandon();
            input.add(Message.ofText(Kind.INPUT, ""));
            commands.shutdown();
            var _ = commands.awaitTermination(ABANDONED_COMMAND_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    /** Always answers, or the client would wait for ever. */
    private void answer(Session session, Message request) {
        Message answer = request.kind() == Kind.RUN ? finished(false, true) : Message.ofWords(Kind.COMPLETE, List.of());
        try {
            answer = request.kind() == Kind.RUN
                    ? finished(session.run(request.text()), session.isOpen())
                    : Message.ofWords(Kind.COMPLETE, session.complete(request.words()));
        } finally {
            send(answer);
        }
    }

    private static Message finished(boolean succeeded, boolean open) {
        return Message.ofWords(Kind.FINISHED, List.of(Boolean.toString(succeeded), Boolean.toString(open)));
    }

    /** Waits for the write, so that a slow client holds up its own command and fills no memory. */
    private void send(Message message) {
        try {
            writer.submit(() -> {
                        message.writeTo(channel);
                        return true;
                    })
                    .get();
        } catch (ExecutionException | RejectedExecutionException clientHasLeft) {
            // The reading thread sees that too.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private PrintStream printer(Kind kind) {
        OutputStream stream = new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                for (int from = offset, end = offset + length; from < end; from += MAX_CHUNK_BYTES) {
                    send(Message.of(kind, Arrays.copyOfRange(bytes, from, Math.min(end, from + MAX_CHUNK_BYTES))));
                }
            }
        };
        return new PrintStream(stream, true, UTF_8);
    }

    /** The client's standard input, which it reads only when a command does. */
    private final class Input extends InputStream {
        private ByteArrayInputStream received = new ByteArrayInputStream(new byte[0]);

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
            if (received.available() == 0 && channel.isOpen()) {
                send(Message.ofText(Kind.INPUT, ""));
                try {
                    received = new ByteArrayInputStream(input.take().bytes());
                } catch (InterruptedException _) {
                    throw new InterruptedIOException();
                }
            }
            return received.read(bytes, offset, length);
        }
    }
}
