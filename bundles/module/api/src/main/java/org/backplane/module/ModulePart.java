package org.backplane.module;

import java.util.List;

/**
 * One module of an import tree. Several may import the same one.
 *
 * @param index its place among the parts; the root is 0
 * @param functions sorted; empty for a module that the runtime has loaded, unless it is a model
 * @param imports the indices of the parts that it imports
 */
public record ModulePart(int index, String kind, int propertyMask, List<String> functions, List<Integer> imports) {
    /** A bit of the property mask: it can be written into a {@code library_bin}. */
    public static final int SERIALIZABLE = 1;
    /** A bit of the property mask: its functions can be called. */
    public static final int RUNNABLE = 2;
    /** A bit of the property mask: it can be compiled into a library. */
    public static final int EXPORTABLE = 4;

    public ModulePart {
        functions = List.copyOf(functions);
        imports = List.copyOf(imports);
    }
}
