package org.backplane.windows;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.backplane.runtime.Win32.ADVAPI32;
import static org.backplane.runtime.Win32.KERNEL32;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Win32;

/** Makes folders that only this user can write, by their owner and access list. */
final class AclFolders {
    // winnt.h and sddl.h
    private static final int TOKEN_QUERY = 8;
    private static final int TOKEN_USER = 1;
    private static final int OWNER = 1;
    private static final int ACCESS_LIST = 4;
    private static final int REVISION = 1;
    private static final int SECURITY_ATTRIBUTES_SIZE = 24;
    private static final int LARGEST_TOKEN_USER = 128;

    /** An access list has at most 64 KiB. */
    private static final int LARGEST_DESCRIPTOR = 65 << 10;

    private AclFolders() {}

    /** Where another user has the name, or can write it, the folder is in one of this user's own below the root. */
    static Path privateFolder(Path root, String name) throws IOException {
        String user = user();
        Files.createDirectories(root);
        try {
            return own(root.resolve(name), user);
        } catch (IOException taken) {
            return own(own(root.resolve("user-" + user), user).resolve(name), user);
        }
    }

    private static Path own(Path folder, String user) throws IOException {
        if (!Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
            create(folder, SecurityDescriptor.privateTo(user));
        }
        Path real = folder.toRealPath();
        if (!descriptorOf(real).isPrivateTo(user)) {
            throw new IOException("another user owns or can write " + folder + "; delete it, and it is made anew");
        }
        if (!Files.isDirectory(real) || !Files.isWritable(real)) {
            throw new IOException(folder + " is read-only");
        }
        return real;
    }

    /** Returns this process's user as descriptors name it: a SID, or two letters for a built-in account. */
    static String user() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment token = arena.allocate(JAVA_LONG);
            MemorySegment user = arena.allocate(LARGEST_TOKEN_USER, Long.BYTES);
            MemorySegment descriptor = arena.allocate(LARGEST_TOKEN_USER, Long.BYTES);
            call("OpenProcessToken", KERNEL32.call("GetCurrentProcess").pointer(), TOKEN_QUERY, token);
            try {
                call(
                        "GetTokenInformation",
                        token.get(JAVA_LONG, 0),
                        TOKEN_USER,
                        user,
                        LARGEST_TOKEN_USER,
                        arena.allocate(JAVA_INT));
            } finally {
                KERNEL32.call("CloseHandle", token.get(JAVA_LONG, 0));
            }
            call("InitializeSecurityDescriptor", descriptor, REVISION);
            call("SetSecurityDescriptorOwner", descriptor, user.get(JAVA_LONG, 0), 0);
            return textOf(descriptor, OWNER).substring("O:".length());
        } catch (IllegalCallerException e) {
            throw new IOException("this JVM denies native access: start it with --enable-native-access=ALL-UNNAMED", e);
        }
    }

    /** The folder has its access list from the start, so nobody can slip a file in. */
    private static void create(Path folder, SecurityDescriptor descriptor) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = arena.allocate(SECURITY_ATTRIBUTES_SIZE, Long.BYTES);
            attributes.set(JAVA_INT, 0, SECURITY_ATTRIBUTES_SIZE);
            MemorySegment binary = attributes.asSlice(Long.BYTES);
            call("ConvertStringSecurityDescriptorToSecurityDescriptorW", descriptor.text(), REVISION, binary, 0);
            Win32.Result made = KERNEL32.call("CreateDirectoryW", folder.toString(), attributes);
            KERNEL32.call("LocalFree", binary.get(JAVA_LONG, 0));
            if (!made.isTrue() && !Files.isDirectory(folder)) {
                throw new IOException("cannot make " + folder + ": " + made.errorText());
            }
        }
    }

    private static SecurityDescriptor descriptorOf(Path folder) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment binary = arena.allocate(LARGEST_DESCRIPTOR, Long.BYTES);
            call(
                    "GetFileSecurityW",
                    folder.toString(),
                    OWNER | ACCESS_LIST,
                    binary,
                    LARGEST_DESCRIPTOR,
                    arena.allocate(JAVA_INT));
            return new SecurityDescriptor(textOf(binary, OWNER | ACCESS_LIST));
        }
    }

    private static String textOf(MemorySegment descriptor, int parts) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(ADDRESS);
            call("ConvertSecurityDescriptorToStringSecurityDescriptorW", descriptor, REVISION, parts, text, 0);
            try {
                return Ffm.unsafeStruct(text.get(ADDRESS, 0), Long.MAX_VALUE).getString(0, UTF_16LE);
            } finally {
                KERNEL32.call("LocalFree", text.get(ADDRESS, 0));
            }
        }
    }

    private static void call(String function, Object... arguments) throws IOException {
        Win32.Result result = ADVAPI32.call(function, arguments);
        if (!result.isTrue()) {
            throw new IOException(function + " failed: " + result.errorText());
        }
    }
}
