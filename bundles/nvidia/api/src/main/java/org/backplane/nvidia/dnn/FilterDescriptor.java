package org.backplane.nvidia.dnn;

import java.util.List;
import org.backplane.api.LiveObject;
import org.osgi.annotation.versioning.ProviderType;

/** A {@code cudnnFilterDescriptor_t}, which never changes. It is thread-safe. */
@LiveObject
@ProviderType
public interface FilterDescriptor extends AutoCloseable {
    /** The values of {@code cudnnTensorFormat_t}. */
    enum Format {
        NCHW(0),
        NHWC(1),
        /** Channels in vectors, for types such as {@link DataType#INT8X32}. */
        NCHW_VECT_C(2);

        private final int number;

        Format(int number) {
            this.number = number;
        }

        public int number() {
            return number;
        }
    }

    DataType type();

    Format format();

    List<Integer> dimensions();

    long byteSize();

    @Override
    void close();
}
