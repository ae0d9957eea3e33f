package org.backplane.nvidia.kernels;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.spi.UserText;

/** The compiled kernels by label. It is thread-safe, and a launch takes no lock. */
final class KernelRegistry implements AutoCloseable {
    private final Cuda cuda;
    private final ConcurrentMap<String, LabelledKernel> labels = new ConcurrentHashMap<>();

    /** A process's devices never change, and this saves each launch a call. */
    private final ConcurrentMap<Device, Integer> architectures = new ConcurrentHashMap<>();

    KernelRegistry(Cuda cuda) {
        this.cuda = cuda;
    }

    /** Returns it boxed as it is stored, since boxing a value above 127 would allocate in every launch. */
    Integer architecture(Device device) {
        Integer known = architectures.get(device);
        if (known == null) {
            known = cuda.architecture(device);
            architectures.put(device, known);
        }
        return known;
    }

    LabelledKernel named(String label) {
        return labels.computeIfAbsent(requireNonNull(label, "label"), _ -> new LabelledKernel(cuda));
    }

    LabelledKernel compiled(String label) {
        LabelledKernel found = labels.get(requireNonNull(label, "label"));
        if (found == null || found.isEmpty()) {
            List<String> known = labels.entrySet().stream()
                    .filter(each -> !each.getValue().isEmpty())
                    .map(Map.Entry::getKey)
                    .toList();
            throw new IllegalArgumentException("no kernel has the label '" + label + "'"
                    + UserText.suggestion(label, known).orElse(": compile it first"));
        }
        return found;
    }

    boolean isCompiled(String label, Device device) {
        Integer architecture = architecture(device);
        LabelledKernel found = labels.get(requireNonNull(label, "label"));
        return found != null && found.kernel(architecture) != null;
    }

    private static LazyKernel kernel(String name, LabelledKernel label, Device device, Integer architecture) {
        LazyKernel kernel = label.kernel(architecture);
        if (kernel == null) {
            throw new IllegalArgumentException("'%s' is not compiled for %s (sm_%d): compile it for that device"
                    .formatted(name, device, architecture));
        }
        return kernel;
    }

    CudaFunction function(String name, Device device) {
        return kernel(name, compiled(name), device, architecture(device)).function(device);
    }

    void launch(String name, Stream stream, KernelLaunch launch) {
        LabelledKernel label = compiled(name);
        Device device = stream.device();
        Integer architecture = architecture(device);
        while (true) {
            LazyKernel kernel = kernel(name, label, device, architecture);
            try {
                kernel.launch(device, stream, launch);
                return;
            } catch (IllegalStateException closed) {
                // Nothing was queued. If the kernel was closed because another has replaced it, that one runs instead.
                if (kernel.equals(label.kernel(architecture))) {
                    throw closed;
                }
            }
        }
    }

    @Override
    public void close() {
        labels.values().forEach(LabelledKernel::close);
    }
}
