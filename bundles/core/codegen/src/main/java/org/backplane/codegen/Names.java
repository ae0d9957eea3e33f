package org.backplane.codegen;

import java.util.HashSet;
import java.util.Set;
import javax.lang.model.element.Element;

/** Gives out the stems of generated members, which must differ for overloads and for types of one simple name. */
final class Names {
    private final Set<String> taken = new HashSet<>();

    String unique(Element element) {
        String name = element.getSimpleName().toString();
        for (int number = 2; !taken.add(name); number++) {
            name = element.getSimpleName() + "$" + number;
        }
        return name;
    }
}
