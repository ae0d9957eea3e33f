package org.backplane.module.tvmffi;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.backplane.module.FunctionInfo;
import org.backplane.module.Signature;

/**
 * A function of one generation, ready to call.
 *
 * @param self the function's object, or 0 for a library's export
 * @param objectMask which of the first 64 arguments get a tensor as an object and not as a {@code DLTensor*}. The last
 *     bit stands for the later ones too.
 */
record Target(Home home, MemorySegment code, long self, long objectMask, FunctionInfo info) {
    static Target ofObject(Home home, long function, FunctionInfo info) {
        return new Target(home, SafeCalls.codeOf(function), function, -1, info);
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
        return new Target(home, MemorySegment.ofAddress(address), 0, mask, info);
    }

    Target in(Home other) {
        return new Target(other, code, self, objectMask, info);
    }

    boolean takesObjectAt(int index) {
        return (objectMask >>> Math.min(index, Long.SIZE - 1) & 1) != 0;
    }
}
