package org.backplane.nvidia.dnn;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;

/**
 * An attribute of one type of descriptor. {@link Attributes} has the known ones. It is immutable.
 *
 * @param <T> the Java type of its values
 */
public final class Attribute<T> {
    private final String name;
    private final int number;
    private final DescriptorType owner;
    private final ValueType<T> valueType;
    private final Set<DescriptorType> children;
    private final boolean required;

    Attribute(
            String name,
            int number,
            DescriptorType owner,
            ValueType<T> valueType,
            Set<DescriptorType> children,
            boolean required) {
        this.name = requireNonNull(name, "name");
        this.number = number;
        this.owner = requireNonNull(owner, "owner");
        this.valueType = requireNonNull(valueType, "valueType");
        this.children = Set.copyOf(children);
        this.required = required;
    }

    /**
     * Unsafe: describes an attribute that {@link Attributes} lacks, by its number in {@code cudnn_graph.h}. cuDNN trusts
     * the type of a child and the presence of some attributes, so a mistake with it can crash the JVM.
     *
     * @param children the types of descriptor that it takes, if it takes descriptors
     */
    public static <T> Attribute<T> unsafeOf(
            String name, int number, DescriptorType owner, ValueType<T> valueType, DescriptorType... children) {
        return new Attribute<>(name, number, owner, valueType, Set.copyOf(List.of(children)), false);
    }

    /** Returns its {@code cudnnBackendAttributeName_t}. */
    public int number() {
        return number;
    }

    public DescriptorType owner() {
        return owner;
    }

    public ValueType<T> valueType() {
        return valueType;
    }

    /** Returns the types of descriptor that it takes. */
    public Set<DescriptorType> children() {
        return children;
    }

    /** Returns whether a descriptor cannot be finished without it. */
    public boolean isRequired() {
        return required;
    }

    /** Returns its name in C. */
    @Override
    public String toString() {
        return name;
    }
}
