package org.backplane.tests.cudnn;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.dnn.Attribute;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;

/** Builds descriptors from one another with mostly plausible values, some wild ones, and some attributes left out. */
final class RandomDescriptors implements AutoCloseable {
    private static final long[] WILD = {-1, 0, 99, 1L << 31, Long.MAX_VALUE};
    private static final int MOST_KEPT = 40;

    private final Cudnn cudnn;
    private final Random random;
    private final Map<DescriptorType, List<Descriptor>> finished = new EnumMap<>(DescriptorType.class);
    private final List<DescriptorType> types = Arrays.stream(DescriptorType.values())
            .filter(type -> !Attributes.of(type).isEmpty())
            .toList();

    RandomDescriptors(Cudnn cudnn, Random random) {
        this.cudnn = cudnn;
        this.random = random;
    }

    Set<DescriptorType> finishedTypes() {
        return finished.keySet();
    }

    void adopt(List<Descriptor> descriptors) {
        for (Descriptor descriptor : descriptors) {
            List<Descriptor> kept = finished.computeIfAbsent(descriptor.type(), _ -> new ArrayList<>());
            kept.add(descriptor);
            if (kept.size() > MOST_KEPT) {
                kept.remove(random.nextInt(kept.size())).close();
            }
        }
    }

    void tryOne() {
        Descriptor descriptor = cudnn.newDescriptor(pick(types));
        List<Attribute<?>> attributes = Attributes.of(descriptor.type());
        int rank = random.nextInt(2, 5);
        for (Attribute<?> attribute : attributes) {
            if (random.nextInt(100) < (attribute.isRequired() ? 98 : 30)) {
                succeeds(() -> set(descriptor, attribute, rank));
            }
        }
        if (!succeeds(descriptor::finish)) {
            descriptor.close();
            return;
        }
        for (Attribute<?> attribute : attributes) {
            succeeds(() -> adopt(descriptor.getAll(attribute).stream()
                    .filter(Descriptor.class::isInstance)
                    .map(Descriptor.class::cast)
                    .toList()));
        }
        adopt(List.of(descriptor));
    }

    private <T> void set(Descriptor descriptor, Attribute<T> attribute, int rank) {
        boolean several = attribute.toString().matches(".*(DIMENSIONS|STRIDES|PADDINGS|DILATIONS)");
        int count = isWild() ? random.nextInt(1, 20) : several ? rank : 1;
        descriptor.setAll(
                attribute,
                IntStream.range(0, count)
                        .mapToObj(_ -> attribute.valueType().javaType().cast(value(attribute, rank)))
                        .toList());
    }

    private Object value(Attribute<?> attribute, int rank) {
        long plausible = attribute.equals(Attributes.CONVOLUTION_SPATIAL_DIMS) ? rank : 1L << random.nextInt(3);
        long number = isWild() ? WILD[random.nextInt(WILD.length)] : plausible;
        return switch (attribute.valueType().javaType().getSimpleName()) {
            case "Long" -> number;
            case "Integer" -> isWild() ? (int) number : random.nextInt(4);
            case "Float" -> (float) number;
            case "Double" -> (double) number;
            case "Boolean" -> random.nextBoolean();
            case "DataType" -> isWild() ? pick(List.of(DataType.values())) : DataType.FLOAT;
            default ->
                pick(finished.entrySet().stream()
                        .filter(kept -> attribute.children().contains(kept.getKey()) || random.nextInt(500) == 0)
                        .flatMap(kept -> kept.getValue().stream())
                        .toList());
        };
    }

    private boolean isWild() {
        return random.nextInt(25) == 0;
    }

    private <T> T pick(List<T> choices) {
        if (choices.isEmpty()) {
            throw new IllegalStateException("there is nothing of that type yet");
        }
        return choices.get(random.nextInt(choices.size()));
    }

    private static boolean succeeds(Runnable step) {
        try {
            step.run();
            return true;
        } catch (NativeCallException | IllegalArgumentException | IllegalStateException | ClassCastException refused) {
            return false;
        }
    }

    @Override
    public void close() {
        finished.values().forEach(kept -> kept.forEach(Descriptor::close));
    }
}
