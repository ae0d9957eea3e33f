package org.backplane.nvidia.dnn;

import java.util.Arrays;
import java.util.List;
import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A backend descriptor: set its attributes, finish it, and then read or use it. It is thread-safe.
 *
 * <p>It keeps the descriptors and handles that it was given, so those may be closed at once. An attribute of another
 * type of descriptor, or a child of the wrong type, is an {@link IllegalArgumentException}, and a call out of order an
 * {@link IllegalStateException}.
 */
@LiveObject
@ProviderType
public interface Descriptor extends AutoCloseable {
    DescriptorType type();

    /** Sets an attribute, before {@link #finish}. Descriptors among the values must be finished. */
    <T> void setAll(Attribute<T> attribute, List<? extends T> values);

    default <T> void set(Attribute<T> attribute, T value) {
        setAll(attribute, List.of(value));
    }

    default void set(Attribute<Long> attribute, long... values) {
        setAll(attribute, Arrays.stream(values).boxed().toList());
    }

    /** Has cuDNN check and finalize it. It cannot be changed from then on. */
    void finish();

    /**
     * Reads an attribute, after {@link #finish}. Descriptors among the values are new, and the caller's to close.
     *
     * @throws IllegalArgumentException if the values are handles, tensors, operations or their graph: keep what you set
     */
    <T> List<T> getAll(Attribute<T> attribute);

    /**
     * Reads the first value of an attribute, as {@link #getAll} reads them all.
     *
     * @throws IllegalArgumentException if it has none
     */
    <T> T get(Attribute<T> attribute);

    /** Waits for the queued work that uses it, and destroys it. */
    @Override
    void close();
}
