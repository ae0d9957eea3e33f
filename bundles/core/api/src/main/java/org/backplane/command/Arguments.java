package org.backplane.command;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.backplane.spi.UserText;
import org.osgi.annotation.versioning.ProviderType;

/** A command's arguments, checked against its {@link Usage} and exactly as they were typed. */
@ProviderType
public interface Arguments {
    /** Returns each value of an option or operand, by its name in the usage. */
    List<String> all(String name);

    /** Returns the last value of an option, or an optional operand. */
    default Optional<String> find(String name) {
        List<String> values = all(name);
        return values.isEmpty() ? Optional.empty() : Optional.of(values.getLast());
    }

    /** Returns a required operand. */
    default String get(String name) {
        return find(name).orElseThrow(() -> new IllegalArgumentException(name + " is missing"));
    }

    /** Returns a value that is there as an absolute path, with a leading {@code ~} as the user's home. */
    default Path path(String name) {
        return UserText.path(get(name));
    }
}
