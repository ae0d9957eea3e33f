package org.backplane.nvidia.cudnn;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;

/** Closes the intermediate descriptors of one plan or operation together. The result holds those that it uses. */
final class DescriptorScope implements AutoCloseable {
    private final Cudnn cudnn;
    private final List<Descriptor> open = new ArrayList<>();

    DescriptorScope(Cudnn cudnn) {
        this.cudnn = cudnn;
    }

    /** Makes a descriptor, has its attributes set, and finishes it. */
    Descriptor make(DescriptorType type, Consumer<Descriptor> setUp) {
        Descriptor descriptor = cudnn.newDescriptor(type);
        open.add(descriptor);
        setUp.accept(descriptor);
        descriptor.finish();
        return descriptor;
    }

    List<Descriptor> adopt(List<Descriptor> descriptors) {
        open.addAll(descriptors);
        return descriptors;
    }

    /** Leaves one open, for the caller. */
    Descriptor keep(Descriptor result) {
        open.remove(result);
        return result;
    }

    @Override
    public void close() {
        open.reversed().forEach(Descriptor::close);
    }
}
