package org.backplane.example.kernel;

import java.util.List;
import java.util.stream.IntStream;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.module.DataType;
import org.backplane.module.KernelModule;
import org.backplane.module.Tensor;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code kernel:scale}, which exists while the module {@code scale} does. A swap of that module never restarts it. */
@Component
public final class ScaleCommand implements Command {
    private static final String NUMBERS = "NUMBER...";

    interface Kernels {
        void scale(Tensor x, Tensor y);
    }

    private final Kernels kernels;

    @Activate
    public ScaleCommand(@Reference(target = "(" + KernelModule.NAME + "=scale)") KernelModule module) {
        kernels = module.bind(Kernels.class);
    }

    @Override
    public Usage usage() {
        return Usage.of("kernel:scale", "Run the example's kernel on some numbers", Usage.Operand.required(NUMBERS));
    }

    @Override
    public Result run(Arguments arguments) {
        List<String> words = arguments.all(NUMBERS);
        float[] numbers = new float[words.size()];
        for (int i = 0; i < numbers.length; i++) {
            try {
                numbers[i] = Float.parseFloat(words.get(i));
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException("'" + words.get(i) + "' is not a number such as 1.5", e);
            }
        }
        Tensor y = Tensor.allocate(DataType.FLOAT32, numbers.length);

        kernels.scale(Tensor.copyOf(numbers), y);

        float[] scaled = y.toFloats();
        List<Float> values =
                IntStream.range(0, scaled.length).mapToObj(i -> scaled[i]).toList();
        return new Result(values, values.toString());
    }
}
