package org.backplane.codegen;

import javax.annotation.processing.Messager;
import javax.lang.model.element.Element;

/** Something wrong in the user's source, which becomes a compile error on the element's line. */
final class Mistake extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Element element;
    private final String text;

    Mistake(Element element, String text) {
        super(text);
        this.element = element;
        this.text = text;
    }

    static void check(boolean condition, Element element, String text) {
        if (!condition) {
            throw new Mistake(element, text);
        }
    }

    void report(Messager messager) {
        messager.printError(text, element);
    }
}
