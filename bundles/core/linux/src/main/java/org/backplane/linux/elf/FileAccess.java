package org.backplane.linux.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.api.Finding;
import org.backplane.engine.binary.Fault;

/** Checks that a path leads to a regular file that this process may read and map as code. */
final class FileAccess {
    private static final int MOST_LINKS = 40;
    private static final Pattern OCTAL = Pattern.compile("\\\\([0-7]{3})");

    private final SequencedMap<String, Boolean> noexecByMount = new LinkedHashMap<>();

    /** Takes the lines of {@code /proc/self/mountinfo}. */
    FileAccess(List<String> mountInfo) {
        for (String line : mountInfo) {
            String[] fields = line.split(" ", 7);
            if (fields.length == 7) {
                String folder = fields[4].indexOf('\\') < 0
                        ? fields[4]
                        : OCTAL.matcher(fields[4])
                                .replaceAll(code -> Matcher.quoteReplacement(
                                        Character.toString(Integer.parseInt(code.group(1), 8))));
                noexecByMount.put(folder, fields[5].contains("noexec"));
            }
        }
    }

    static FileAccess ofThisProcess() {
        try (InputStream in = new FileInputStream("/proc/self/mountinfo")) {
            return new FileAccess(new String(in.readAllBytes(), UTF_8).lines().toList());
        } catch (IOException noProc) {
            return new FileAccess(List.of());
        }
    }

    /** Returns the file's real path. */
    Path check(Path path) throws Fault {
        Path real;
        try {
            real = path.toRealPath();
        } catch (AccessDeniedException e) {
            throw new Fault(
                    Finding.Code.NOT_PERMITTED,
                    "is in a folder that this user may not enter",
                    "chmod o+x each folder above it, or run as its owner");
        } catch (IOException e) {
            throw absent(path);
        }
        if (!Files.isRegularFile(real)) {
            throw Fault.notALibrary(Files.isDirectory(real) ? "is a folder" : "is a pipe, socket or device");
        }
        if (!Files.isReadable(real)) {
            throw new Fault(Finding.Code.NOT_PERMITTED, "may not be read by this user", "chmod a+r " + quoted(real));
        }
        return real;
    }

    void checkMount(Path real) throws Fault {
        for (Path folder = real; folder != null; folder = folder.getParent()) {
            Boolean noexec = noexecByMount.get(folder.toString());
            if (noexec != null && noexec) {
                throw new Fault(
                        Finding.Code.NOT_PERMITTED,
                        "is on " + folder + ", which is mounted noexec",
                        "move it to another file system, or run mount -o remount,exec " + quoted(folder));
            } else if (noexec != null) {
                return;
            }
        }
    }

    private static Fault absent(Path path) {
        Path target = path;
        try {
            for (int links = 0; Files.isSymbolicLink(target); links++) {
                if (links == MOST_LINKS) {
                    return new Fault(Finding.Code.NOT_FOUND, "is a link that leads in a circle", Fault.REINSTALL);
                }
                target = target.resolveSibling(Files.readSymbolicLink(target));
            }
        } catch (IOException changedMeanwhile) {
            // The link so far is still the best that can be said.
        }
        return target.equals(path)
                ? new Fault(Finding.Code.NOT_FOUND, "does not exist", "check the path with ls -l " + quoted(path))
                : new Fault(
                        Finding.Code.NOT_FOUND,
                        "is a broken link to " + target,
                        "restore that file, or " + Fault.REINSTALL);
    }

    static String quoted(Path path) {
        return "'" + path.toString().replace("'", "'\\''") + "'";
    }
}
