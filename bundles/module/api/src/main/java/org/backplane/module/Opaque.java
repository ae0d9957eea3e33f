package org.backplane.module;

import static java.util.Objects.requireNonNull;

/** A Java object that a kernel can only hold and pass back. */
public record Opaque(Object value) {
    public Opaque {
        requireNonNull(value, "value");
    }
}
