package org.backplane.example.checksum.zlib;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import org.backplane.runtime.Ffm;
import org.backplane.runtime.Linkage;

/** Calls one load of a native library. */
@javax.annotation.processing.Generated("org.backplane.codegen.BackplaneProcessor")
@SuppressWarnings({"deprecation", "removal", "try", "NullAway"})
record Zlib_Binding(Linkage $linkage, Zlib_Binding.$Group0 $group0) implements org.backplane.example.checksum.zlib.Zlib {
    record $Group0(MemorySegment zlibVersion$address, MemorySegment crc32$address) {}
    private static final MethodHandle zlibVersion$handle = Ffm.downcall(FunctionDescriptor.of(ValueLayout.ADDRESS), false);
    private static final MethodHandle crc32$handle = Ffm.downcall(FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG, ValueLayout.ADDRESS, ValueLayout.JAVA_INT), false);

    static Zlib_Binding $create(Linkage $linkage) {
        long zlibVersion$address = $linkage.link("zlibVersion", false, "zlibVersion");
        long crc32$address = $linkage.link("crc32", false, "crc32");
        $linkage.verify();
        $linkage.setVersion(new Zlib_Binding($linkage, new $Group0(MemorySegment.ofAddress(zlibVersion$address), MemorySegment.ofAddress(crc32$address))).version());
        $linkage.verify();
        return new Zlib_Binding($linkage, new $Group0(MemorySegment.ofAddress(zlibVersion$address), MemorySegment.ofAddress(crc32$address)));
    }

    @Override
    public java.lang.String zlibVersion() {
        try {
            MemorySegment $result = (MemorySegment) zlibVersion$handle.invokeExact($group0.zlibVersion$address);
            return Ffm.unsafeString($result);
        } catch (Throwable $failure) {
            throw Ffm.unchecked($failure);
        }
    }

    @Override
    public long crc32(long crc, byte[] data, int length) {
        try (Arena $arena = Arena.ofConfined()) {
            MemorySegment $$data = $arena.allocate(ValueLayout.JAVA_BYTE, data == null ? 1 : Math.max(1, data.length));
            $$data.copyFrom(MemorySegment.ofArray(data));
            long $result = (long) crc32$handle.invokeExact($group0.crc32$address, crc, $$data, length);
            return $result;
        } catch (Throwable $failure) {
            throw Ffm.unchecked($failure);
        }
    }
}
