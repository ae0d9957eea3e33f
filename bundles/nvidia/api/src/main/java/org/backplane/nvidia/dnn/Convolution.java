package org.backplane.nvidia.dnn;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.backplane.tensor.TensorDescriptor;

/**
 * A forward convolution in two or three dimensions, as neural networks define it: the filter is not flipped. A filter
 * with a fraction of the input's channels makes it a grouped convolution.
 *
 * @param input batch, channels, and the spatial dimensions
 * @param filter output channels, input channels of one group, and the spatial dimensions
 * @param padding for each spatial dimension, the zeros on either side
 */
public record Convolution(
        TensorLayout input, TensorLayout filter, List<Long> padding, List<Long> stride, List<Long> dilation)
        implements Operation {
    public Convolution {
        input.requireFloatingLike(filter);
        if (input.rank() < 4 || input.rank() > 5 || filter.rank() != input.rank()) {
            throw new IllegalArgumentException(
                    "input and filter must both have 4 dimensions or both 5, and not %s and %s"
                            .formatted(input.dimensions(), filter.dimensions()));
        }
        long channels = input.dimensions().get(1);
        long perGroup = filter.dimensions().get(1);
        if (channels % perGroup != 0 || filter.dimensions().getFirst() % (channels / perGroup) != 0) {
            throw new IllegalArgumentException(
                    "a filter of %s does not fit %d input channels: give it that many, or those of one of several equal groups"
                            .formatted(filter.dimensions(), channels));
        }
        padding = checked("padding", padding, input.rank() - 2, 0);
        stride = checked("stride", stride, input.rank() - 2, 1);
        dilation = checked("dilation", dilation, input.rank() - 2, 1);
    }

    /** Returns a convolution with no padding, and a stride and dilation of 1. */
    public static Convolution of(TensorLayout input, TensorLayout filter) {
        int spatial = Math.max(0, input.rank() - 2);
        List<Long> ones = Collections.nCopies(spatial, 1L);
        return new Convolution(input, filter, Collections.nCopies(spatial, 0L), ones, ones);
    }

    /** As {@link #of(TensorLayout, TensorLayout)}, for shared descriptions. */
    public static Convolution of(TensorDescriptor input, TensorDescriptor filter) {
        return of(TensorLayout.of(input), TensorLayout.of(filter));
    }

    /** Sets one value for each spatial dimension, or one for all. */
    public Convolution withPadding(long... padding) {
        return new Convolution(input, filter, spread(padding), stride, dilation);
    }

    public Convolution withStride(long... stride) {
        return new Convolution(input, filter, padding, spread(stride), dilation);
    }

    public Convolution withDilation(long... dilation) {
        return new Convolution(input, filter, padding, stride, spread(dilation));
    }

    /**
     * Returns a layout with no gaps, which has its channels last if the input has.
     *
     * @throws IllegalArgumentException if the filter is larger than the padded input
     */
    @Override
    public TensorLayout result() {
        List<Long> dimensions = new ArrayList<>(
                List.of(input.dimensions().getFirst(), filter.dimensions().getFirst()));
        for (int i = 0; i < padding.size(); i++) {
            long reach = Math.multiplyExact(filter.dimensions().get(i + 2) - 1, dilation.get(i)) + 1;
            long room = input.dimensions().get(i + 2) + 2 * padding.get(i) - reach;
            if (room < 0) {
                throw new IllegalArgumentException(
                        "a filter of %s with dilation %s is larger than an input of %s: add padding"
                                .formatted(filter.dimensions(), dilation, input.dimensions()));
            }
            dimensions.add(room / stride.get(i) + 1);
        }
        TensorLayout packed = TensorLayout.packed(input.type(), dimensions);
        // An image of one pixel has a channel stride of 1 in either order.
        boolean channelsLast =
                input.strides().get(1) == 1 && !input.equals(TensorLayout.packed(input.type(), input.dimensions()));
        return channelsLast ? packed.channelsLast() : packed;
    }

    private List<Long> spread(long[] values) {
        return values.length == 1
                ? Collections.nCopies(padding.size(), values[0])
                : Arrays.stream(values).boxed().toList();
    }

    private static List<Long> checked(String name, List<Long> values, int count, long least) {
        if (values.size() != count || Collections.min(values) < least || Collections.max(values) > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("the %s must be %d values from %d to %d, and not %s"
                    .formatted(name, count, least, Integer.MAX_VALUE, values));
        }
        return List.copyOf(values);
    }
}
