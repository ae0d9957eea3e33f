package org.backplane.module.tvmffi;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.backplane.module.FunctionInfo;
import org.backplane.module.PackedFunction;
import org.backplane.module.Signature;
import org.backplane.runtime.CallStatistics;
import org.jspecify.annotations.Nullable;

/**
 * A function of one generation, ready to call.
 *
 * @param self the function's object, or 0 for a library's export
 * @param objectMask which of the first 64 arguments get a tensor as an object and not as a {@code DLTensor*}. The last
 *     bit stands for the later ones too.
 * @param inJava what the object would call back, if a dynamic call should go straight there
 * @param timing only in the copy that stands for one call, while statistics are on
 */
record Target(
        Home home,
        MemorySegment code,
        long self,
        long objectMask,
        FunctionInfo info,
        @Nullable PackedFunction inJava,
        @Nullable Timing timing) {
    record Timing(long start, CallStatistics.Recorder recorder) {}

    static Target ofObject(Home home, long function, FunctionInfo info) {
        return new Target(home, SafeCalls.codeOf(function), function, -1, info, null, null);
    }

    /** Describes a function in Java, with a new object that {@link JavaObjects#release} must end. */
    static Target inJava(Home home, PackedFunction function, FunctionInfo info) {
        long object = home.engine().javaObjects.function(function);
        return new Target(home, SafeCalls.codeOf(object), object, -1, info, function, null);
    }

    /**
     * Describes a library's export.
     *
     * @param takesObjects whether it was built on the runtime's C++ classes, which take either form. Plain C often
     *     knows only the pointer, so it gets that unless its metadata asks for more.
     */
    static Target ofExport(Home home, long address, boolean takesObjects, FunctionInfo info) {
        long mask = takesObjects ? -1 : 0;
        List<Signature.Type> parameters =
                info.signature().map(Signature::parameters).orElse(List.of());
        for (int i = 0; i < parameters.size(); i++) {
            if (parameters.get(i).toString().contains("ffi.Tensor")) {
                mask |= 1L << Math.min(i, Long.SIZE - 1);
            }
        }
        return new Target(home, MemorySegment.ofAddress(address), 0, mask, info, null, null);
    }

    Target in(Home other) {
        return new Target(other, code, self, objectMask, info, inJava, timing);
    }

    Target timedFrom(long start, CallStatistics.Recorder recorder) {
        return new Target(home, code, self, objectMask, info, inJava, new Timing(start, recorder));
    }

    boolean takesObjectAt(int index) {
        return (objectMask >>> Math.min(index, Long.SIZE - 1) & 1) != 0;
    }
}
