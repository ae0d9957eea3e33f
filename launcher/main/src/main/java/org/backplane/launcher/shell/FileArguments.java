package org.backplane.launcher.shell;

import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import org.apache.felix.service.command.CommandSession;
import org.backplane.spi.UserText;

/** Reads the files and URLs that Gogo's commands take, from the session's working folder and not the process's. */
final class FileArguments {
    private static final String FILE = "file:";

    private FileArguments() {}

    static boolean isUrl(String typed) {
        return typed.matches("(?s)[a-zA-Z][a-zA-Z0-9+.-]+:.*");
    }

    static boolean isFileUrl(String typed) {
        return typed.startsWith(FILE);
    }

    /** Returns the file of a path or a {@code file:} URL, which people write with or without escapes. */
    static Path path(CommandSession session, String typed) {
        String name = typed;
        if (isFileUrl(typed)) {
            name = typed.substring(FILE.length());
            try {
                URI uri = URI.create(name);
                name = uri.isAbsolute() ? name : uri.getPath(); // A drive's letter reads as a scheme.
            } catch (IllegalArgumentException _) {
                // It has a space, so it was not escaped.
            }
            name = new File(name).getPath(); // A Path takes no slash before a drive's letter.
        }
        return name.startsWith("~")
                ? UserText.path(name)
                : Session.workingFolder(session).resolve(name);
    }

    /** Returns a URL that means the same in any working folder. */
    static String url(CommandSession session, String typed) {
        boolean absolute = isFileUrl(typed) ? typed.startsWith(FILE + "/") && !typed.contains(" ") : isUrl(typed);
        return absolute
                ? typed
                : path(session, typed).normalize().toFile().toURI().toString();
    }
}
