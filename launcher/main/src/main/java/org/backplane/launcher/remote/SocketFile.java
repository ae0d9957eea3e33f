package org.backplane.launcher.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/** The server's socket in a state folder. Whoever can connect to it can run any code as the server's user. */
record SocketFile(Path stateFolder) {
    private static final String NAME = "socket";
    /** Below what any system's {@code sun_path} holds. */
    private static final int MAX_ADDRESS_BYTES = 100;

    private interface AddressUse {
        void accept(UnixDomainSocketAddress address) throws IOException;
    }

    Path path() {
        return stateFolder.resolve(NAME);
    }

    /**
     * Takes the place of any earlier socket, so call it only as the folder's owner. A new socket has the permissions
     * that the umask leaves. So it is made in a private folder, and moved out once it is private itself.
     */
    void bind(ServerSocketChannel channel) throws IOException {
        Path privateFolder = Files.createTempDirectory(stateFolder, "." + NAME);
        Path fresh = privateFolder.resolve(NAME);
        try {
            withAddressIn(privateFolder, channel::bind);
            Files.setPosixFilePermissions(fresh, PosixFilePermissions.fromString("rw-------"));
            Files.move(fresh, path(), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(fresh);
            Files.delete(privateFolder);
        }
    }

    void connect(SocketChannel channel) throws IOException {
        withAddressIn(stateFolder, channel::connect);
    }

    /** A folder whose path is too long for an address is opened, and named by its descriptor. */
    private static void withAddressIn(Path folder, AddressUse use) throws IOException {
        Path socket = folder.resolve(NAME);
        if (socket.toString().getBytes(UTF_8).length <= MAX_ADDRESS_BYTES) {
            use.accept(UnixDomainSocketAddress.of(socket));
            return;
        }
        Path real = folder.toRealPath();
        try (FileChannel _ = FileChannel.open(real);
                DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors) {
                if (leadsTo(descriptor, real)) {
                    use.accept(UnixDomainSocketAddress.of(descriptor.resolve(NAME)));
                    return;
                }
            }
        }
        throw new IOException("its path is too long for a socket");
    }

    private static boolean leadsTo(Path descriptor, Path folder) {
        try {
            return Files.readSymbolicLink(descriptor).equals(folder);
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
