package org.backplane.command;

import java.util.List;
import java.util.function.Supplier;

/**
 * What a command is called and what it takes.
 *
 * @param name scope and verb, such as {@code backend:list}
 * @param summary one line for {@code help}
 */
public record Usage(String name, String summary, List<Option> options, List<Operand> operands) {
    public Usage {
        if (!name.matches("[a-z][a-z0-9-]*:[a-z][a-z0-9-]*")) {
            throw new IllegalArgumentException("'" + name + "' is not a command name such as backend:list");
        }
        options = List.copyOf(options);
        operands = List.copyOf(operands);
    }

    /** Describes a command that has no options of its own. */
    public static Usage of(String name, String summary, Operand... operands) {
        return new Usage(name, summary, List.of(), List.of(operands));
    }

    /**
     * An option with a value, such as {@code --arch sm_90}. It may be given more than once.
     *
     * @param name with its hyphens
     * @param value how help shows the value; empty for a flag, which takes none
     */
    public record Option(String name, String value, String help) {}

    /**
     * A positional argument. Optional ones come last.
     *
     * @param name in capitals; one that ends in {@code PATH}, {@code FILE} or {@code SOURCE} completes as a file name
     *     too. The last operand takes all the words that are left if its name ends in {@code ...}
     * @param choices the values to offer for completion
     */
    public record Operand(String name, boolean optional, Supplier<List<String>> choices) {
        public static Operand required(String name) {
            return new Operand(name, false, List::of);
        }
    }
}
