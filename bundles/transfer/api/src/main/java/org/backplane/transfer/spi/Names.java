package org.backplane.transfer.spi;

/** The rule for the names of agents and regions, which reach C strings, descriptors and messages. */
final class Names {
    private static final int LONGEST = 255;

    private Names() {}

    static String checked(String name, String of) {
        if (name.isBlank() || name.length() > LONGEST) {
            throw new IllegalArgumentException(
                    "the name of %s has 1 to %d characters, and is not blank: choose another".formatted(of, LONGEST));
        }
        if (name.codePoints().anyMatch(c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)) {
            throw new IllegalArgumentException(
                    "the name of " + of + " has a control character or half a surrogate pair: remove it");
        }
        return name;
    }
}
