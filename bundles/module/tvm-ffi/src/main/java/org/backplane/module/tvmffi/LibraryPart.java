package org.backplane.module.tvmffi;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.backplane.api.BackplaneException;
import org.backplane.module.FunctionInfo;
import org.backplane.module.ModulePart;

/** The functions that a library exports. */
final class LibraryPart implements Part {
    private final SortedMap<String, Target> functions = new TreeMap<>();

    LibraryPart(Home home, KernelLibrary library) {
        Map<String, Long> code = library.code();
        code.forEach((name, address) -> {
            if (!Abi.isReserved(name)) {
                FunctionInfo info = Metadata.read(
                        name, text(home, code, Abi.METADATA_PREFIX + name), text(home, code, Abi.DOC_PREFIX + name));
                functions.put(name, Target.ofExport(home, address, library.takesObjects(), info));
            }
        });
    }

    private static Optional<String> text(Home home, Map<String, Long> code, String getter) {
        Long address = code.get(getter);
        if (address == null) {
            return Optional.empty();
        }
        if (DynamicCalls.call(Target.ofExport(home, address, false, Metadata.none(getter))) instanceof String text) {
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
    public Optional<Target> find(String name) {
        return Optional.ofNullable(functions.get(name));
    }

    @Override
    public void close() {}
}
