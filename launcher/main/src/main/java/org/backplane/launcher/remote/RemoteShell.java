package org.backplane.launcher.remote;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.StandardProtocolFamily;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.backplane.launcher.remote.Message.Kind;
import org.backplane.launcher.shell.Shell;

/** The shell of {@code backplane client}. Its methods throw {@link NoServerException} once the server has gone. */
public final class RemoteShell implements Shell, AutoCloseable {
    private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);
    private static final int MAX_INPUT_BYTES = 8192;

    private final SocketChannel channel;
    private final InputStream in;
    private final PrintStream out;
    private final PrintStream err;
    private boolean open = true;

    private RemoteShell(SocketChannel channel, InputStream in, PrintStream out, PrintStream err) {
        this.channel = channel;
        this.in = in;
        this.out = out;
        this.err = err;
    }

    /** Opens a session in the server that owns the folder, or throws {@link NoServerException}. */
    public static RemoteShell connect(
            Path stateFolder, Path workingFolder, InputStream in, PrintStream out, PrintStream err) throws IOException {
        SocketFile socket = new SocketFile(stateFolder);
        RemoteShell shell = new RemoteShell(SocketChannel.open(StandardProtocolFamily.UNIX), in, out, err);
        // The kernel accepts connections also for a server that is frozen.
        Thread watchdog = Thread.ofPlatform().daemon().start(shell::closeUnlessInterrupted);
        try {
            socket.connect(shell.channel);
            Message.ofWords(Kind.HELLO, List.of(Message.PROTOCOL, workingFolder.toString()))
                    .writeTo(shell.channel);
            Message answer = Message.readFrom(shell.channel);
            if (answer.kind() != Kind.HELLO) {
                throw new NoServerException(
                        "the server in " + stateFolder + " takes no client: " + answer.text(), new IOException());
            }
            return shell;
        } catch (IOException e) {
            shell.close();
            throw new NoServerException("no server answers in " + stateFolder + ": " + reason(socket, e), e);
        } finally {
            watchdog.interrupt();
        }
    }

    private void closeUnlessInterrupted() {
        try {
            Thread.sleep(HANDSHAKE_TIMEOUT);
            close();
        } catch (InterruptedException | IOException _) {
            // The server has answered, or the connection has failed already.
        }
    }

    private static String reason(SocketFile socket, IOException failure) {
        String start = "\n  fix: start one with backplane server, or give its folder with -Dbackplane.state=FOLDER";
        if (failure instanceof ClosedChannelException) {
            return "it was silent for " + HANDSHAKE_TIMEOUT.toSeconds()
                    + " s\n  fix: see whether its process is stopped";
        }
        if (Files.notExists(socket.path()) || Files.isRegularFile(socket.stateFolder())) {
            return "none is running, or it is still starting" + start;
        }
        if (!Files.isWritable(socket.path())) {
            return "its socket is for its own user alone\n  fix: run the client as that user";
        }
        return "it has ended, and left its socket behind" + start;
    }

    @Override
    public boolean run(String script) {
        Message request = Message.ofText(Kind.RUN, script);
        if (request.body().remaining() > Message.MAX_BYTES) {
            err.println("the commands are longer than " + Message.MAX_BYTES + " bytes\n  fix: use source FILE");
            return false;
        }
        List<String> outcome = ask(request, Kind.FINISHED);
        open = Boolean.parseBoolean(outcome.getLast());
        if (out.checkError()) {
            err.println(OUTPUT_FAILED);
            return false;
        }
        return Boolean.parseBoolean(outcome.getFirst());
    }

    @Override
    public List<String> complete(List<String> words) {
        return ask(Message.ofWords(Kind.COMPLETE, words), Kind.COMPLETE);
    }

    private List<String> ask(Message request, Kind answer) {
        try {
            request.writeTo(channel);
            while (true) {
                Message message = Message.readFrom(channel);
                switch (message.kind()) {
                    case OUTPUT -> out.writeBytes(message.bytes());
                    case ERROR -> err.writeBytes(message.bytes());
                    case INPUT -> Message.of(Kind.INPUT, readInput()).writeTo(channel);
                    default -> {
                        if (message.kind() != answer) {
                            throw new IOException("it sent " + message.kind() + " for " + request.kind());
                        }
                        return message.words();
                    }
                }
            }
        } catch (IOException e) {
            throw new NoServerException("the server has gone: " + e.getMessage(), e);
        }
    }

    private byte[] readInput() {
        byte[] bytes = new byte[MAX_INPUT_BYTES];
        try {
            return Arrays.copyOf(bytes, Math.max(0, in.read(bytes)));
        } catch (IOException closed) {
            return new byte[0];
        }
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void interrupt() {
        try {
            Message.ofText(Kind.INTERRUPT, "").writeTo(channel);
        } catch (IOException _) {
            // The thread that waits for the command reports it.
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
