package org.backplane.engine.settings;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.runtime.Log;

/**
 * What operators have decided with commands, kept in a file so that it outlasts a restart.
 *
 * <p>A choice overrides a setting, and remembers the value that it overrode. It lapses when that value changes, so the
 * later of a command and an edit wins, also when the edit was made while nothing ran.
 */
final class OperatorOverrides {
    private static final String FORMAT_KEY = "format";
    private static final String FORMAT = "1";
    private static final String OVER = ".over";

    private record Choice(String value, String over) {}

    private final Optional<Path> file;
    private final Map<String, Choice> choices = new ConcurrentHashMap<>();

    /** With no file, choices last as long as this object. */
    OperatorOverrides(Optional<Path> file) {
        this.file = file;
        file.filter(Files::exists).ifPresent(this::read);
    }

    /** Removes what a killed process, or a full disk, has left half written. */
    private static void sweep(Path path) {
        String prefix = path.getFileName() + ".";
        for (File each : requireNonNullElse(path.resolveSibling("").toFile().listFiles(), new File[0])) {
            String pid = each.getName().startsWith(prefix) ? each.getName().substring(prefix.length()) : "";
            if (pid.matches("\\d{1,10}")
                    && ProcessHandle.of(Long.parseLong(pid))
                            .filter(owner -> !owner.equals(ProcessHandle.current()))
                            .isEmpty()) {
                each.delete();
            }
        }
    }

    /** Returns the choice for a key whose setting has this value now. An empty value stands for none. */
    Optional<String> over(String key, String stated) {
        return Optional.ofNullable(choices.get(key))
                .filter(choice -> choice.over().equals(stated))
                .map(Choice::value);
    }

    synchronized void put(String key, String value, String stated) {
        choices.put(key, new Choice(value, stated));
        file.ifPresent(this::write);
    }

    synchronized void remove(String key) {
        if (choices.remove(key) != null) {
            file.ifPresent(this::write);
        }
    }

    private void read(Path path) {
        Properties stored = new Properties();
        try (Reader in = Files.newBufferedReader(path)) {
            stored.load(in);
            if (!FORMAT.equals(stored.remove(FORMAT_KEY))) {
                throw new IOException("it is not of format " + FORMAT);
            }
        } catch (IOException | IllegalArgumentException e) {
            Log.get().log(Level.WARNING, "the operator's choices in " + path + " are ignored: " + e.getMessage());
            return;
        }
        for (String key : stored.stringPropertyNames()) {
            if (!key.endsWith(OVER)) {
                choices.put(key, new Choice(stored.getProperty(key), stored.getProperty(key + OVER, "")));
            }
        }
    }

    private void write(Path path) {
        Properties stored = new Properties();
        stored.setProperty(FORMAT_KEY, FORMAT);
        choices.forEach((key, choice) -> {
            stored.setProperty(key, choice.value());
            stored.setProperty(key + OVER, choice.over());
        });
        Path partial = path.resolveSibling(
                path.getFileName() + "." + ProcessHandle.current().pid());
        try {
            Files.createDirectories(path.getParent());
            try (Writer out = Files.newBufferedWriter(partial)) {
                stored.store(out, "Written by backend:enable, backend:disable and backend:prefer");
            }
            Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Log.get()
                    .log(
                            Level.WARNING,
                            "this choice will not survive a restart: cannot write " + path + ": " + e + "\n  fix: set "
                                    + Settings.STATE + " to a folder that can be written");
        }
        sweep(path);
    }
}
