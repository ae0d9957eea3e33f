package org.backplane.module.tvmffi.library;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.backplane.api.BackplaneException;
import org.backplane.module.FunctionInfo;
import org.backplane.module.ModulePart;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.DynamicCalls;
import org.backplane.module.tvmffi.call.ObjectOwner;

/** The functions that a library exports. */
public final class LibraryPart implements LoadedPart {
    private final SortedMap<String, CallTarget> functions = new TreeMap<>();

    public LibraryPart(ObjectOwner owner, KernelLibrary library) {
        Map<String, Long> code = library.code();
        code.forEach((name, address) -> {
            if (!Abi.isReserved(name)) {
                FunctionInfo info = Metadata.read(
                        name, text(owner, code, Abi.METADATA_PREFIX + name), text(owner, code, Abi.DOC_PREFIX + name));
                functions.put(name, CallTarget.ofExport(owner, address, library.takesObjects(), info));
            }
        });
    }

    private static Optional<String> text(ObjectOwner owner, Map<String, Long> code, String getter) {
        Long address = code.get(getter);
        if (address == null) {
            return Optional.empty();
        }
        if (DynamicCalls.call(CallTarget.ofExport(owner, address, false, Metadata.none(getter)))
                instanceof String text) {
            return Optional.of(text);
        }
        throw new BackplaneException(Abi.FUNCTION_PREFIX + getter + " does not return a string");
    }

    @Override
    public String kind() {
        return "library";
    }

    @Override
    public int propertyMask() {
        return ModulePart.SERIALIZABLE | ModulePart.RUNNABLE;
    }

    @Override
    public List<String> functions() {
        return List.copyOf(functions.keySet());
    }

    @Override
    public Optional<CallTarget> find(String name) {
        return Optional.ofNullable(functions.get(name));
    }

    @Override
    public void close() {}
}
