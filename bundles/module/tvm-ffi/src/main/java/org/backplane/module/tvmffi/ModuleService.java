package org.backplane.module.tvmffi;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Supplier;
import org.backplane.module.KernelClass;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.ModuleStatus;
import org.backplane.module.Modules;
import org.backplane.module.PackedFunction;
import org.backplane.module.TensorAllocator;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.bundles.KernelBundles;
import org.backplane.module.tvmffi.call.Engine;
import org.backplane.module.tvmffi.call.FfiRuntime;
import org.backplane.module.tvmffi.call.Globals;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.registry.ModuleHandle;
import org.backplane.module.tvmffi.registry.ModulePlacement;
import org.backplane.module.tvmffi.registry.ModuleTable;
import org.backplane.module.tvmffi.registry.NamedModule;
import org.backplane.runtime.CallStatistics;
import org.backplane.runtime.Snapshots;
import org.backplane.runtime.Workers;
import org.jspecify.annotations.Nullable;

/** The implementation of the contract. */
final class ModuleService implements Modules {
    private final ModuleEnvironment environment;
    private final ModuleTable table;
    private final KernelBundles bundles;
    private final Workers.Watch watch;

    ModuleService(ModuleEnvironment environment, Workers workers) {
        this.environment = environment;
        this.table = new ModuleTable(environment, new ModulePlacement(workers));
        this.watch = workers.watch(table::moveMisplaced);
        this.bundles = new KernelBundles(environment, table);
    }

    void recordWith(@Nullable CallStatistics statistics) {
        table.recordWith(statistics);
    }

    void close() {
        watch.close();
        bundles.close();
        table.close();
    }

    @Override
    public ModuleStatus load(String name, Path library) {
        bundles.awaitDeployed(name);
        Path file = library.toAbsolutePath();
        Path source = Snapshots.sourceOf(file);
        return table.load(
                name,
                source.toString(),
                Optional.of(source),
                () -> environment.copies().of(file));
    }

    @Override
    public ModuleStatus unload(String name) {
        bundles.awaitDeployed(name);
        return table.unload(name, "it was unloaded").orElseThrow(() -> table.unknown(name));
    }

    @Override
    public List<ModuleStatus> list() {
        bundles.awaitDeployed();
        return table.list();
    }

    @Override
    public ModuleStatus status(String name) {
        return named(name).status();
    }

    @Override
    public KernelModule module(String name) {
        return new ModuleHandle.Following(named(name));
    }

    private NamedModule named(String name) {
        bundles.awaitDeployed(name);
        return table.find(name).orElseThrow(() -> bundles.failureOf(name).orElseGet(() -> table.unknown(name)));
    }

    @Override
    public KernelModule open(Path library) {
        return table.open(library.toAbsolutePath());
    }

    @Override
    public KernelModule parse(byte[] libraryBin) {
        return table.parse(libraryBin);
    }

    private Globals globals() {
        return table.engine().runtime("the global table").globals();
    }

    @Override
    public Optional<KernelFunction> findGlobal(String name) {
        return globals().find(name);
    }

    @Override
    public List<String> globalNames() {
        return globals().names();
    }

    @Override
    public Optional<KernelClass> findClass(String name) {
        return table.engine().runtime("the type table").types().find(name).map(KernelClass.class::cast);
    }

    @Override
    public void registerGlobal(String name, PackedFunction function) {
        globals().register(requireNonNull(name, "name"), requireNonNull(function, "function"));
    }

    @Override
    public boolean removeGlobal(String name) {
        return globals().remove(name);
    }

    @Override
    public void unsafeRegisterContextSymbol(String name, MemorySegment address) {
        table.symbols().register(name, address);
    }

    @Override
    public SortedMap<String, Long> contextSymbols() {
        return Collections.unmodifiableSortedMap(table.symbols().all(false));
    }

    @Override
    public long currentStream(TensorDevice device) {
        return table.engine().runtime("a stream").api().getStream(device.type(), device.id());
    }

    @Override
    public <T> T unsafeWithStream(TensorDevice device, long stream, Supplier<T> action) {
        Engine engine = table.engine();
        FfiRuntime runtime = engine.runtime("a stream");
        return engine.javaObjects.onOneThread(() -> runtime.withStream(device, stream, action));
    }

    @Override
    public void setAllocator(@Nullable TensorAllocator allocator) {
        Engine engine = table.engine();
        engine.runtime("the tensor allocator");
        engine.allocator.use(allocator);
    }
}
