package org.backplane.worker.linux;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.backplane.api.BackplaneException;

/**
 * A listening Unix socket whose file is deleted as soon as it is bound. A descriptor keeps that file, so the socket ends
 * with its process however that ends, and only the owner's processes can connect, through {@code /proc}.
 *
 * @param descriptor what {@link #connect} takes
 */
public record PrivateSocket(ServerSocketChannel channel, int descriptor) implements AutoCloseable {
    private static final int BACKLOG = 1024;

    /** Listens, with the brief use of a folder that only this user can enter. */
    public static PrivateSocket listen(Path folder) throws IOException {
        // A socket's path may have only 107 bytes, so the folder is named by a descriptor too.
        int parent = Libc.open("open", folder.toString(), Libc.O_PATH | Libc.O_CLOEXEC);
        Path file = Path.of("/proc/self/fd/" + parent, "socket");
        ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            Files.deleteIfExists(file);
            channel.bind(UnixDomainSocketAddress.of(file), BACKLOG);
            int descriptor = Libc.open("open", file.toString(), Libc.O_PATH | Libc.O_CLOEXEC);
            Files.delete(file);
            return new PrivateSocket(channel, descriptor);
        } catch (IOException e) {
            channel.close();
            throw e;
        } finally {
            Libc.attempt("close", parent);
        }
    }

    /** Connects to another process's socket. The channel does not block, so an interrupt does not close it. */
    public static SocketChannel connect(long pid, int descriptor) throws IOException {
        SocketChannel channel;
        try {
            channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        } catch (IOException e) {
            // This process is out of descriptors, which says nothing of the other.
            throw new BackplaneException("cannot open a socket to process " + pid + ": " + e.getMessage(), e);
        }
        try {
            channel.configureBlocking(false);
            if (!channel.connect(UnixDomainSocketAddress.of("/proc/" + pid + "/fd/" + descriptor))) {
                throw new IOException("it accepts no connection");
            }
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Call it once. */
    @Override
    public void close() throws IOException {
        Libc.attempt("close", descriptor);
        channel.close();
    }
}
