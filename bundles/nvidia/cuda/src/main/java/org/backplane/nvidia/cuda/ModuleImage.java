package org.backplane.nvidia.cuda;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;

/** Checked PTX, cubin or fatbin. The driver takes code with no length, and would read past the end of a damaged image. */
sealed interface ModuleImage permits Cubin, ModuleImage.Fatbin, Ptx {
    /** Returns the bytes to pass, which the caller must not change. */
    byte[] bytes();

    /** Returns the sizes of a kernel's parameters as the code itself states them, for drivers that do not tell. */
    Optional<List<Integer>> parameterSizes(String kernel);

    /** Copies and checks code, and throws {@link IllegalArgumentException} if it is of no known form or cut short. */
    static ModuleImage of(byte[] code) {
        byte[] copy = code.clone();
        return switch (copy.length < Integer.BYTES ? 0 : view(copy).getInt(0)) {
            case Cubin.MAGIC -> new Cubin(copy);
            case Fatbin.MAGIC -> new Fatbin(copy);
            default -> new Ptx(copy);
        };
    }

    static ByteBuffer view(byte[] code) {
        return ByteBuffer.wrap(code).order(ByteOrder.LITTLE_ENDIAN);
    }

    static IllegalArgumentException cutShort(String form, ByteBuffer code) {
        return new IllegalArgumentException(
                "the %s is damaged or cut short at %d bytes: build or copy it again".formatted(form, code.limit()));
    }

    /** Several cubins and PTX texts in one, perhaps compressed. */
    final class Fatbin implements ModuleImage {
        private static final int MAGIC = 0xBA55ED50;
        private static final int HEADER = 16;

        private final byte[] bytes;

        private Fatbin(byte[] bytes) {
            ByteBuffer code = view(bytes);
            if (code.limit() < HEADER || code.getLong(8) < 0 || code.getLong(8) > code.limit() - code.getChar(6)) {
                throw cutShort("fatbin", code);
            }
            this.bytes = bytes;
        }

        @Override
        public byte[] bytes() {
            return bytes;
        }

        @Override
        public Optional<List<Integer>> parameterSizes(String kernel) {
            return Optional.empty();
        }
    }
}
