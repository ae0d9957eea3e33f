package org.backplane.nvidia.kernels;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.Set;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.Kernel;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Program;
import org.backplane.spi.Owner;

/** The {@link KernelManager} contract. */
final class Manager implements KernelManager {
    private final Owner owner;
    private final Cuda cuda;
    private final CachingCompiler compiler;
    private final Labels labels;

    Manager(Owner owner, Cuda cuda, CachingCompiler compiler, Labels labels) {
        this.owner = owner;
        this.cuda = cuda;
        this.compiler = compiler;
        this.labels = labels;
    }

    @Override
    public boolean isEnabled() {
        return compiler.isEnabled();
    }

    @Override
    public boolean compile(String label, String kernelName, String source, String fileName) {
        return compile(label, kernelName, Program.of(source).withFileName(fileName));
    }

    @Override
    public boolean compile(String label, String kernelName, Program program) {
        compiler.requireEnabled();
        boolean ran = false;
        Set<Integer> done = new HashSet<>();
        for (Device device : cuda.devices()) {
            if (done.add(labels.architecture(device))) {
                ran |= compile(label, kernelName, program, device);
            }
        }
        return ran;
    }

    @Override
    public boolean compile(String label, String kernelName, Program program, Device device) {
        compiler.requireEnabled();
        if (program.architecture().isPresent()) {
            throw new IllegalArgumentException(
                    "the device decides the architecture: remove withArchitecture from the program");
        }
        Program named = program.withNameExpressions(kernelName);
        int architecture = labels.architecture(device);
        return labels.named(label)
                .put(
                        architecture,
                        named,
                        kernelName,
                        sources -> compiler.build(
                                named.withArchitecture(compiler.target(architecture, cuda.driverVersion())), sources));
    }

    @Override
    public Build build(Program program) {
        compiler.requireEnabled();
        return compiler.build(program, Sources.digest(program));
    }

    @Override
    public boolean isCompiled(String label, Device device) {
        return labels.isCompiled(label, device);
    }

    @Override
    public void launch(String label, Stream stream, KernelLaunch launch) {
        labels.launch(label, stream, launch);
    }

    @Override
    public void setCacheConfig(String label, CacheConfig config) {
        labels.compiled(label).setCacheConfig(requireNonNull(config, "config"));
    }

    @Override
    public Kernel newKernel(byte[] code, String name) {
        return owner.own(Kernel.class, _ -> new LazyKernel(cuda, code.clone(), requireNonNull(name, "name")));
    }
}
