package org.backplane.module.tvmffi.call;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.backplane.module.FunctionInfo;
import org.backplane.module.PackedFunction;
import org.backplane.module.Signature;
import org.backplane.module.tvmffi.abi.SafeCalls;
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
public record CallTarget(
        ObjectOwner owner,
        MemorySegment code,
        long self,
        long objectMask,
        FunctionInfo info,
        @Nullable PackedFunction inJava,
        @Nullable Timing timing) {
    public record Timing(long start, CallStatistics.Recorder recorder) {}

    public static CallTarget ofObject(ObjectOwner owner, long function, FunctionInfo info) {
        return new CallTarget(owner, SafeCalls.codeOf(function), function, -1, info, null, null);
    }

    /** Describes a function in Java, with a new object that {@link JavaObjects#release} must end. */
    public static CallTarget inJava(ObjectOwner owner, PackedFunction function, FunctionInfo info) {
        long object = owner.engine().javaObjects.function(function);
        return new CallTarget(owner, SafeCalls.codeOf(object), object, -1, info, function, null);
    }

    /**
     * Describes a library's export.
     *
     * @param takesObjects whether it was built on the runtime's C++ classes, which take either form. Plain C often
     *     knows only the pointer, so it gets that unless its metadata asks for more.
     */
    public static CallTarget ofExport(ObjectOwner owner, long address, boolean takesObjects, FunctionInfo info) {
        long mask = takesObjects ? -1 : 0;
        List<Signature.Type> parameters =
                info.signature().map(Signature::parameters).orElse(List.of());
        for (int i = 0; i < parameters.size(); i++) {
            if (parameters.get(i).toString().contains("ffi.Tensor")) {
                mask |= 1L << Math.min(i, Long.SIZE - 1);
            }
        }
        return new CallTarget(owner, MemorySegment.ofAddress(address), 0, mask, info, null, null);
    }

    public CallTarget in(ObjectOwner other) {
        return new CallTarget(other, code, self, objectMask, info, inJava, timing);
    }

    public CallTarget timedFrom(long start, CallStatistics.Recorder recorder) {
        return new CallTarget(owner, code, self, objectMask, info, inJava, new Timing(start, recorder));
    }

    public boolean takesObjectAt(int index) {
        return (objectMask >>> Math.min(index, Long.SIZE - 1) & 1) != 0;
    }
}
