package org.backplane.codegen;

import java.lang.annotation.Annotation;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.RecordComponentElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import org.backplane.binding.ByPointer;
import org.backplane.binding.ByValue;
import org.backplane.binding.Length;
import org.backplane.binding.Struct;

/** Maps the Java types of one binding to C types, and collects the structs that it meets. */
final class CTypes {
    private final Names names;
    private final SequencedMap<TypeElement, CType.Composite> structs = new LinkedHashMap<>();
    private final Set<TypeElement> unfinished = new HashSet<>();

    CTypes(Names names) {
        this.names = names;
    }

    /** Returns the structs so far, each after those that it contains. */
    Collection<CType.Composite> structs() {
        return structs.values();
    }

    static boolean is(TypeMirror type, Class<?> expected) {
        return element(type)
                .filter(element -> element.getQualifiedName().contentEquals(expected.getName()))
                .isPresent();
    }

    static Optional<TypeElement> annotated(TypeMirror type, Class<? extends Annotation> annotation) {
        return element(type).filter(element -> element.getAnnotation(annotation) != null);
    }

    private static Optional<TypeElement> element(TypeMirror type) {
        return type.getKind() == TypeKind.DECLARED
                ? Optional.of((TypeElement) ((DeclaredType) type).asElement())
                : Optional.empty();
    }

    /** Accepts any annotation called {@code Nullable}, on the type or on the declaration. */
    static boolean isNullable(TypeMirror type, Element declaration) {
        return Stream.concat(type.getAnnotationMirrors().stream(), declaration.getAnnotationMirrors().stream())
                .anyMatch(each ->
                        each.getAnnotationType().asElement().getSimpleName().contentEquals("Nullable"));
    }

    static Optional<CType.Scalar> scalar(TypeMirror type) {
        TypeKind kind = type.getKind();
        return switch (kind) {
            case BOOLEAN, BYTE -> Optional.of(CType.Scalar.primitive(kind, 1));
            case SHORT -> Optional.of(CType.Scalar.primitive(kind, 2));
            case INT, FLOAT -> Optional.of(CType.Scalar.primitive(kind, 4));
            case LONG, DOUBLE -> Optional.of(CType.Scalar.primitive(kind, 8));
            default -> is(type, MemorySegment.class) ? Optional.of(CType.Scalar.POINTER) : Optional.empty();
        };
    }

    /** Returns the C type of a scalar, a string or a struct. */
    CType of(TypeMirror type, Element where) {
        if (is(type, String.class)) {
            return new CType.Text();
        }
        return scalar(type)
                .map(CType.class::cast)
                .or(() -> annotated(type, Struct.class).map(record -> struct(record, where)))
                .orElseThrow(() -> new Mistake(
                        where,
                        type.getKind() == TypeKind.CHAR
                                ? "char has two bytes in Java and one in C: use byte or short"
                                : type + " has no C type here: use a primitive, MemorySegment, String or a @Struct"));
    }

    /** Returns whether a parameter or result is a struct passed by value, and checks that it says so either way. */
    static boolean isByValue(TypeMirror type, Element where) {
        boolean byValue = where.getAnnotation(ByValue.class) != null;
        boolean byPointer = where.getAnnotation(ByPointer.class) != null;
        if (annotated(type, Struct.class).isPresent()) {
            Mistake.check(byValue != byPointer, where, "a struct needs exactly one of @ByValue and @ByPointer");
            Mistake.check(!byValue || !isNullable(type, where), where, "a struct @ByValue cannot be @Nullable");
        } else {
            Mistake.check(!byValue && !byPointer, where, "@ByValue and @ByPointer belong on a @Struct record");
        }
        return byValue;
    }

    private CType struct(TypeElement record, Element where) {
        CType.Composite known = structs.get(record);
        if (known != null) {
            return known;
        }
        Mistake.check(record.getKind() == ElementKind.RECORD, record, "@Struct belongs on a record");
        Mistake.check(!record.getRecordComponents().isEmpty(), record, "a C struct needs at least one field");
        Mistake.check(unfinished.add(record), where, "a struct cannot contain itself: use MemorySegment for a pointer");
        try {
            List<CType.Composite.Part> parts = new ArrayList<>();
            long end = 0;
            long alignment = 1;
            for (RecordComponentElement component : record.getRecordComponents()) {
                CType type = field(record, component);
                long offset = alignUp(end, type.alignment());
                parts.add(new CType.Composite.Part(component.getSimpleName().toString(), type, offset));
                end = offset + type.size();
                alignment = Math.max(alignment, type.alignment());
            }
            CType.Composite struct = new CType.Composite(
                    names.unique(record),
                    record.getQualifiedName().toString(),
                    parts,
                    alignUp(end, alignment),
                    alignment);
            structs.put(record, struct);
            return struct;
        } finally {
            unfinished.remove(record);
        }
    }

    private CType field(TypeElement record, RecordComponentElement component) {
        TypeMirror type = component.asType();
        // javac knows the line of a component's field, and not of the component.
        Element where = ElementFilter.fieldsIn(record.getEnclosedElements()).stream()
                .filter(field -> field.getSimpleName().equals(component.getSimpleName()))
                .<Element>map(field -> field)
                .findFirst()
                .orElse(record);
        Length length = component.getAnnotation(Length.class);
        boolean text = is(type, String.class);
        if (!text && type.getKind() != TypeKind.ARRAY) {
            Mistake.check(length == null, where, "@Length belongs on an array or a String");
            return of(type, where);
        }
        if (length == null || length.value() <= 0) {
            throw new Mistake(
                    where, "an array or String in a struct needs a positive @Length; a pointer is a MemorySegment");
        }
        CType.Scalar element = text
                ? CType.Scalar.primitive(TypeKind.BYTE, 1)
                : scalar(((ArrayType) type).getComponentType())
                        .filter(CType.Scalar::isNumber)
                        .orElseThrow(() -> new Mistake(where, "an array in a struct must hold numbers"));
        String name = record.getSimpleName() + "." + component.getSimpleName();
        return new CType.Inline(name, element, length.value(), text);
    }

    private static long alignUp(long offset, long alignment) {
        return Math.ceilDiv(offset, alignment) * alignment;
    }
}
