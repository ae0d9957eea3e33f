package org.backplane.api;

import java.util.Optional;

/**
 * A setting that the core or a backend reads.
 *
 * @param key such as {@code backplane.swap.grace}
 * @param description one line for an operator
 * @param defaultValue empty where no value stands for the default
 */
public record Setting(String key, String description, Optional<String> defaultValue) {
    /** The PID under which Configuration Admin holds all settings. */
    public static final String PID = "org.backplane";
}
