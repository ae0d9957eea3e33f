package org.backplane.module.tvmffi.registry;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.Finding;
import org.backplane.module.ClassInfo;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelObject;
import org.backplane.module.ModulePart;
import org.backplane.module.PackedFunction;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.call.CallTarget;
import org.backplane.module.tvmffi.call.Encoder;
import org.backplane.module.tvmffi.call.ObjectOwner;
import org.backplane.module.tvmffi.call.Values;
import org.backplane.runtime.Workers;

/**
 * The parent's side of an isolated module. Each function is one in Java that calls the worker, so handles, bound
 * interfaces, streams and swaps treat it as any other. It is thread-safe.
 */
final class IsolatedCode implements ModuleCode {
    private record Key(String function, boolean queryImports) {}

    private final ObjectOwner owner;
    private final Workers.Hosted<RemoteModule> worker;
    private final RemoteModule remote;
    private final RemoteModule.Description description;
    private final Map<String, FunctionInfo> ofRoot = new HashMap<>();
    private final Map<Key, CallTarget> targets = new HashMap<>();

    /** Takes a worker over, also if this fails. */
    IsolatedCode(ObjectOwner owner, Workers.Hosted<RemoteModule> worker) {
        this.owner = owner;
        this.worker = worker;
        this.remote = worker.service();
        try {
            this.description = remote.describe();
            description.functions().forEach(function -> ofRoot.put(function.name(), function));
        } catch (RuntimeException e) {
            worker.close();
            throw e;
        }
    }

    @Override
    public List<ModulePart> describe() {
        return description.parts();
    }

    List<ClassInfo> classes() {
        return description.classes();
    }

    @Override
    public Optional<TensorDevice> device() {
        return description.device();
    }

    List<Finding> findings() {
        return worker.findings();
    }

    boolean isOutdated() {
        return worker.isOutdated();
    }

    @Override
    public Optional<CallTarget> find(String name, boolean queryImports) {
        return Optional.ofNullable(ofRoot.get(name))
                .or(() -> remote.find(name, queryImports))
                .map(info -> targetOf(new Key(name, queryImports), info));
    }

    private synchronized CallTarget targetOf(Key key, FunctionInfo info) {
        PackedFunction call = arguments ->
                remote.call(key.function(), key.queryImports(), Values.mapAll(arguments, IsolatedCode::checked));
        return targets.computeIfAbsent(key, _ -> CallTarget.inJava(owner, call, info));
    }

    /** Refuses here what no kernel takes, since the worker would see only a token of it. */
    private static Object checked(Object value) {
        return value instanceof Tensor || value instanceof KernelObject || Encoder.isValue(value)
                ? value
                : Encoder.converted(value);
    }

    @Override
    public synchronized void close() {
        worker.close();
        targets.values().forEach(target -> owner.engine().javaObjects.release(target.self()));
        targets.clear();
    }
}
