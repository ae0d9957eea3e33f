package org.backplane.codegen;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import javax.lang.model.type.TypeKind;

/** A C type that can lie in memory, as the expressions that read and write it. Both platforms are LP64. */
sealed interface CType {
    String layout();

    long size();

    default long alignment() {
        return size();
    }

    /** Returns an expression for the value at an offset of a segment. */
    String read(String segment, String offset);

    /** Returns a statement that stores a value at an offset of a zeroed segment. */
    String write(String segment, String offset, String value);

    /** A primitive, or a pointer as a {@code MemorySegment}. */
    record Scalar(String carrier, String layout, long size) implements CType {
        static final Scalar POINTER = new Scalar("MemorySegment", "ValueLayout.ADDRESS", 8);

        static Scalar primitive(TypeKind kind, long size) {
            return new Scalar(kind.name().toLowerCase(Locale.ROOT), "ValueLayout.JAVA_" + kind.name(), size);
        }

        /** Whether a Java array of it has the same bytes as a C array. */
        boolean isNumber() {
            return !equals(POINTER) && !carrier.equals("boolean");
        }

        @Override
        public String read(String segment, String offset) {
            return "%s.get(%s, %s)".formatted(segment, layout, offset);
        }

        @Override
        public String write(String segment, String offset, String value) {
            String stored = equals(POINTER) ? "%s == null ? MemorySegment.NULL : %1$s".formatted(value) : value;
            return "%s.set(%s, %s, %s);".formatted(segment, layout, offset, stored);
        }
    }

    /** A {@code char *} in an array. It reads as null where the function left it unset, as one that fails does. */
    record Text() implements CType {
        @Override
        public String layout() {
            return Scalar.POINTER.layout();
        }

        @Override
        public long size() {
            return Scalar.POINTER.size();
        }

        @Override
        public String read(String segment, String offset) {
            return "Ffm.unsafeStringOrNull(" + Scalar.POINTER.read(segment, offset) + ")";
        }

        @Override
        public String write(String segment, String offset, String value) {
            return "%s.set(%s, %s, %s == null ? MemorySegment.NULL : Ffm.string($arena, %4$s));"
                    .formatted(segment, layout(), offset, value);
        }
    }

    /** An array inside a struct. With {@code text} it is a {@code char[n]} that Java sees as a string. */
    record Inline(String name, Scalar element, int length, boolean text) implements CType {
        @Override
        public String layout() {
            return "MemoryLayout.sequenceLayout(" + length + ", " + element.layout() + ")";
        }

        @Override
        public long size() {
            return length * element.size();
        }

        @Override
        public long alignment() {
            return element.alignment();
        }

        @Override
        public String read(String segment, String offset) {
            String field = slice(segment, offset);
            return text ? "Ffm.readChars(" + field + ")" : field + ".toArray(" + element.layout() + ")";
        }

        @Override
        public String write(String segment, String offset, String value) {
            String field = slice(segment, offset);
            return text
                    ? "Ffm.writeChars(%s, %s, \"%s\");".formatted(field, value, name)
                    : "Ffm.writeArray(%s, MemorySegment.ofArray(%s), %s, \"%s\");"
                            .formatted(field, value, element.size(), name);
        }

        private String slice(String segment, String offset) {
            return segment + ".asSlice(" + offset + ", " + size() + "L)";
        }
    }

    /** A struct. The binding gets a layout constant and two methods for it, named after {@code id}. */
    record Composite(String id, String javaName, List<Part> parts, long size, long alignment) implements CType {
        record Part(String name, CType type, long offset) {}

        @Override
        public String layout() {
            return id + "$layout";
        }

        @Override
        public String read(String segment, String offset) {
            return "%s$read(%s, %s)".formatted(id, segment, offset);
        }

        @Override
        public String write(String segment, String offset, String value) {
            return "%s$write(%s, %s, %s);".formatted(id, segment, offset, value);
        }

        void writeLayout(Source out) {
            StringJoiner members = new StringJoiner(", ");
            long end = 0;
            for (Part part : parts) {
                pad(members, part.offset() - end);
                members.add(part.type().layout());
                end = part.offset() + part.type().size();
            }
            pad(members, size - end);
            out.line("private static final MemoryLayout %s = MemoryLayout.structLayout(%s);", layout(), members);
        }

        private static void pad(StringJoiner members, long bytes) {
            if (bytes > 0) {
                members.add("MemoryLayout.paddingLayout(" + bytes + ")");
            }
        }

        void writeAccessors(Source out) {
            out.blank().open("private static %s %s$read(MemorySegment $in, long $at)", javaName, id);
            String values = parts.stream()
                    .map(part -> part.type().read("$in", "$at + " + part.offset()))
                    .collect(joining(", "));
            out.line("return new %s(%s);", javaName, values).close();
            out.blank().open("private static void %s$write(MemorySegment $out, long $at, %s $value)", id, javaName);
            for (Part part : parts) {
                out.line("%s", part.type().write("$out", "$at + " + part.offset(), "$value." + part.name() + "()"));
            }
            out.close();
        }
    }
}
