package org.backplane.nvidia.kernels;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.Kernel;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Program;
import org.backplane.spi.Owner;

/** The {@link KernelManager} contract. */
final class CheckedKernelManager implements KernelManager {
    private final Owner owner;
    private final Cuda cuda;
    private final CachingCompiler compiler;
    private final KernelRegistry labels;

    CheckedKernelManager(Owner owner, Cuda cuda, CachingCompiler compiler, KernelRegistry labels) {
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
        List<Device> able = cuda.devices().stream()
                .filter(device -> runsOn(program, device))
                .toList();
        if (able.isEmpty()) {
            throw cannotRun(program, cuda.devices());
        }
        boolean ran = false;
        Set<Integer> done = new HashSet<>();
        for (Device device : able) {
            if (done.add(labels.architecture(device))) {
                ran |= compile(label, kernelName, program, device);
            }
        }
        return ran;
    }

    @Override
    public boolean compile(String label, String kernelName, Program program, Device device) {
        compiler.requireEnabled();
        if (!runsOn(program, device)) {
            throw cannotRun(program, List.of(device));
        }
        Program named = program.withNameExpressions(kernelName);
        int architecture = labels.architecture(device);
        return labels.named(label)
                .put(
                        architecture,
                        named,
                        kernelName,
                        compiler::digest,
                        sources ->
                                compiler.build(compiler.targeted(named, architecture, cuda.driverVersion()), sources));
    }

    private boolean runsOn(Program program, Device device) {
        int architecture = labels.architecture(device);
        return program.architecture()
                .map(name -> CompileTarget.parse(name).runsOn(architecture))
                .orElse(true);
    }

    private IllegalArgumentException cannotRun(Program program, List<Device> devices) {
        return new IllegalArgumentException(
                "code for %s does not run on %s: remove withArchitecture from the program, so that the device decides"
                        .formatted(
                                program.architecture().orElseThrow(),
                                devices.stream()
                                        .map(device -> device + " (sm_" + labels.architecture(device) + ")")
                                        .collect(joining(" or "))));
    }

    @Override
    public Build build(Program program) {
        compiler.requireEnabled();
        return compiler.build(program, compiler.digest(program));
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
    public CudaFunction function(String label, Device device) {
        return labels.function(label, device);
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
