package org.backplane.deploy.folder;

import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;

/** Keys and values that are written to their file whole at each change. It is thread-safe. */
public final class PropertiesFile {
    private final Path file;
    private final Properties values = new Properties();

    /** Reads the file. One that is missing or damaged counts as empty. */
    public PropertiesFile(Path file) {
        this.file = file;
        if (Files.exists(file)) {
            try (Reader in = Files.newBufferedReader(file)) {
                values.load(in);
            } catch (IOException | IllegalArgumentException e) {
                values.clear();
                Log.warn(file + " cannot be read, and is ignored: " + e);
            }
        }
    }

    public Optional<String> get(String key) {
        return Optional.ofNullable(values.getProperty(key));
    }

    public Set<String> keys() {
        return values.stringPropertyNames();
    }

    /** Sets a value, or with null removes it. */
    public synchronized void put(String key, @Nullable String value) {
        if (Objects.equals(value, value == null ? values.remove(key) : values.setProperty(key, value))) {
            return;
        }
        Path next = Path.of(file + ".next");
        try {
            try (Writer out = Files.newBufferedWriter(next)) {
                values.store(out, null);
            }
            Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Log.warn("a restart will not know what is deployed now: cannot write " + file + ": " + e
                    + "\n  fix: free some space there");
        }
    }
}
