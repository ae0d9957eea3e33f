package org.backplane.nvidia;

import java.util.Map;
import org.backplane.api.LibraryVersion;

/** What the compiler made. It is immutable and holds nothing native, so it outlives its compiler. */
public final class CompiledProgram {
    /** The kinds of code. */
    public enum Format {
        /** Text that the driver compiles further. */
        PTX,
        /** Machine code for one architecture. */
        CUBIN
    }

    private final Format format;
    private final byte[] code;
    private final Map<String, String> loweredNames;
    private final String log;
    private final LibraryVersion compilerVersion;

    public CompiledProgram(
            Format format, byte[] code, Map<String, String> loweredNames, String log, LibraryVersion compilerVersion) {
        this.format = format;
        this.code = code.clone();
        this.loweredNames = Map.copyOf(loweredNames);
        this.log = log;
        this.compilerVersion = compilerVersion;
    }

    public Format format() {
        return format;
    }

    /** Returns a copy of the code. PTX has no NUL at its end. */
    public byte[] code() {
        return code.clone();
    }

    /**
     * Returns the name that an expression has in the code.
     *
     * @throws IllegalArgumentException if the program did not list that expression
     */
    public String loweredName(String expression) {
        String name = loweredNames.get(expression);
        if (name == null) {
            throw new IllegalArgumentException(expression + " is not among the program's name expressions "
                    + loweredNames.keySet() + ": add it before compiling");
        }
        return name;
    }

    /** Returns the name in the code of each of the program's name expressions. */
    public Map<String, String> loweredNames() {
        return loweredNames;
    }

    /** Returns the compiler's warnings, or an empty string. */
    public String log() {
        return log;
    }

    /** Returns the version that compiled this, which a swap may have replaced since. */
    public LibraryVersion compilerVersion() {
        return compilerVersion;
    }
}
