package org.backplane.module.tvmffi.library;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.backplane.module.FunctionInfo;
import org.backplane.module.ModuleLoader;
import org.backplane.module.PackedFunction;
import org.backplane.module.tvmffi.abi.Abi;
import org.backplane.module.tvmffi.abi.Metadata;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.ObjectOwner;

/** A module from a {@link ModuleLoader}. Its functions are objects, so that the library's kernels can call them. */
public final class JavaPart implements LoadedPart {
    private final ObjectOwner owner;
    private final String kind;
    private final int propertyMask;
    private final ModuleLoader.Content content;
    private final Runnable releaseLoader;
    private final SortedMap<String, CallTarget> functions = new TreeMap<>();

    public JavaPart(ObjectOwner owner, String kind, ModuleLoader.Content content, Runnable releaseLoader) {
        this.owner = owner;
        this.kind = kind;
        this.content = content;
        this.releaseLoader = releaseLoader;
        try {
            this.propertyMask = content.propertyMask();
            Map.copyOf(content.functions()).forEach(this::add);
        } catch (RuntimeException e) {
            closeContent();
            throw e;
        }
    }

    private void add(String name, PackedFunction function) {
        if (!Abi.isReserved(name)) {
            FunctionInfo info = Metadata.read(name, content.metadata(name), content.doc(name));
            functions.put(
                    name, CallTarget.ofObject(owner, owner.engine().javaObjects.function(function), info));
        }
    }

    @Override
    public String kind() {
        return kind;
    }

    @Override
    public int propertyMask() {
        return propertyMask;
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
    public void close() {
        try {
            closeContent();
        } finally {
            releaseLoader.run();
        }
    }

    private void closeContent() {
        functions.values().forEach(target -> owner.engine().javaObjects.release(target.self()));
        content.close();
    }
}
