package org.backplane.module.tvmffi.registry;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.backplane.module.ClassInfo;
import org.backplane.module.DataType;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelObject;
import org.backplane.module.ModulePart;
import org.backplane.module.Opaque;
import org.backplane.module.PackedFunction;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.environment.ModuleSettings;
import org.jspecify.annotations.Nullable;

/** A module in a worker, as its parent calls it. */
interface RemoteModule {
    /** The request, and the classes of the values that kernels take and return. Not all their methods can cross. */
    List<Class<?>> VALUES = List.of(
            Request.class,
            Tensor.class,
            DataType.class,
            TensorDevice.class,
            Shape.class,
            Opaque.class,
            PackedFunction.class,
            KernelFunction.class,
            KernelObject.class,
            KernelException.class);

    /**
     * What to load.
     *
     * @param file the parent's private copy, or nothing to load the {@code library_bin}
     */
    @SuppressWarnings("ArrayRecordComponent") // It is only sent.
    record Request(String name, String source, Optional<Path> file, byte[] libraryBin, ModuleSettings settings) {}

    record Description(
            List<ModulePart> parts,
            List<FunctionInfo> functions,
            List<ClassInfo> classes,
            Optional<TensorDevice> device) {}

    Description describe();

    Optional<FunctionInfo> find(String function, boolean queryImports);

    @Nullable
    Object call(String function, boolean queryImports, @Nullable Object[] arguments);
}
