package org.backplane.nvidia.cudnn;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;

/** The descriptors made on the way to one result. They are closed together, and the result holds those that it uses. */
final class Drafts implements AutoCloseable {
    private final Cudnn cudnn;
    private final List<Descriptor> open = new ArrayList<>();

    Drafts(Cudnn cudnn) {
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
