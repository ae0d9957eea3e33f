package org.backplane.worker.wire;

/** The byte that each value starts with. */
@SuppressWarnings("EnumOrdinal") // Both processes have the same class file.
enum Tag {
    NULL,
    BOOLEAN,
    BYTE,
    SHORT,
    CHAR,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    STRING,
    ARRAY,
    LIST,
    SET,
    SORTED_SET,
    MAP,
    SORTED_MAP,
    /** A class with a {@link Form}, and its parts. */
    VALUE,
    EXCEPTION,
    /** The index of a memory segment among those of the message. */
    SEGMENT,
    /** An object that stays in one process. */
    REFERENCE;

    private static final Tag[] ALL = values();

    Output writeTo(Output out) {
        out.putByte(ordinal());
        return out;
    }

    static Tag read(Input in) {
        int ordinal = in.getByte();
        MalformedMessageException.check(ordinal >= 0 && ordinal < ALL.length, "a value has an unknown tag");
        return ALL[ordinal];
    }
}
