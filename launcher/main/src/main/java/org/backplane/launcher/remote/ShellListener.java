package org.backplane.launcher.remote;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;

/** Accepts a server's clients, and gives each a session of its own. It is thread-safe. */
public final class ShellListener implements AutoCloseable {
    private static final Duration ACCEPT_RETRY_DELAY = Duration.ofMillis(200);

    private final BundleContext context;
    private final SocketFile socket;
    private final @Nullable ServerSocketChannel channel;
    private boolean bound;

    public ShellListener(BundleContext context, Path stateFolder) throws IOException {
        this.context = context;
        socket = new SocketFile(stateFolder);
        boolean posix =
                stateFolder.getFileSystem().supportedFileAttributeViews().contains("posix");
        channel = posix ? ServerSocketChannel.open(StandardProtocolFamily.UNIX) : null;
    }

    /** Begins to accept clients. A server whose state folder cannot hold a socket serves without them. */
    public synchronized void open() {
        if (channel == null) {
            warn("backplane client cannot reach this server, since its socket needs POSIX permissions"
                    + "\n  fix: give the server its commands with -c, or use the etc and deploy folders");
            return;
        }
        if (!channel.isOpen()) {
            return;
        }
        try {
            socket.bind(channel);
            bound = true;
            Thread.ofPlatform().name("Backplane listener").daemon().start(() -> acceptAll(channel));
        } catch (IOException | UnsupportedOperationException e) {
            warn("backplane client cannot reach this server: there can be no socket " + socket.path() + ": " + e
                    + "\n  fix: set backplane.state to a local folder that can be written");
        }
    }

    private void acceptAll(ServerSocketChannel channel) {
        while (channel.isOpen()) {
            try {
                Thread.ofPlatform().name("Backplane client").start(new ClientConnection(context, channel.accept()));
            } catch (IOException | OutOfMemoryError _) {
                // Closed, or out of descriptors or threads for now. The client reports that it got no answer.
                LockSupport.parkNanos(ACCEPT_RETRY_DELAY.toNanos());
            }
        }
    }

    /** Accepts no more clients. Those that are connected stay until the process ends. */
    @Override
    public synchronized void close() {
        try (channel) {
            if (bound) {
                Files.deleteIfExists(socket.path());
            }
        } catch (IOException e) {
            warn(socket.path() + " is left behind: " + e);
        }
    }

    private static void warn(String message) {
        System.getLogger(Log.NAME).log(Level.WARNING, message);
    }
}
