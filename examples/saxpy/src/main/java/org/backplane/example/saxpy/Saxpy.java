package org.backplane.example.saxpy;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.backplane.device.Buffer;
import org.backplane.device.Stream;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.nvidia.KernelManager;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** Compiles a kernel, runs it and checks its result as soon as its bundle starts. */
@Component
public final class Saxpy {
    private static final String SOURCE = """
            __global__ void saxpy(float a, const float* x, float* y, int n) {
                if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
            }""";

    @Activate
    public Saxpy(@Reference Cuda cuda, @Reference KernelManager kernels) {
        kernels.compile("saxpy", "saxpy", SOURCE, "saxpy.cu");
        float[] values = {1, 2, 3, 4};
        try (Stream stream = cuda.device(0).newStream();
                Buffer x = stream.device().allocate(16);
                Buffer y = stream.device().allocate(16)) {
            stream.copy(MemorySegment.ofArray(values), x);
            stream.copy(x, y);
            kernels.launch("saxpy", stream, KernelLaunch.of(1, 32).withArguments(2f, x, y, values.length));
            stream.copy(y, MemorySegment.ofArray(values));
        }
        boolean right = Arrays.equals(values, new float[] {3, 6, 9, 12});
        System.out.println("2x + x = " + Arrays.toString(values) + (right ? ", as expected" : ", which is WRONG"));
    }
}
