package org.backplane.benchmarks.worker;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** The least that two JVMs can do on a Unix socket: one blocks to read eight bytes, and writes them back. */
final class Echo implements AutoCloseable {
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(Long.BYTES);
    private final SocketChannel channel;

    private Echo(SocketChannel channel) {
        this.channel = channel;
    }

    /** Starts the other JVM, which ends when this is closed. */
    static Echo start() throws IOException {
        Path folder = Files.createTempDirectory("echo");
        Path file = folder.resolve("socket");
        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            server.bind(UnixDomainSocketAddress.of(file));
            new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-cp",
                            System.getProperty("java.class.path"),
                            Echo.class.getName(),
                            file.toString())
                    .inheritIO()
                    .start();
            return new Echo(server.accept());
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }

    public static void main(String[] arguments) throws IOException {
        try (Echo echo = new Echo(SocketChannel.open(UnixDomainSocketAddress.of(arguments[0])))) {
            while (echo.channel.read(echo.bytes.clear()) > 0) {
                echo.channel.write(echo.bytes.flip());
            }
        }
    }

    void roundTrip() throws IOException {
        channel.write(bytes.clear());
        if (channel.read(bytes.clear()) != Long.BYTES) {
            throw new EOFException("the echo has ended");
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
