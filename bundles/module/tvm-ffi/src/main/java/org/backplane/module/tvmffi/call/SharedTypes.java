package org.backplane.module.tvmffi.call;

import org.backplane.device.Buffer;
import org.backplane.device.Device;
import org.backplane.module.DataType;
import org.backplane.module.TensorDevice;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorView;

/** Converts the types that all families share to those of kernels. It is loaded only when a caller passes one. */
final class SharedTypes {
    private SharedTypes() {}

    static Object toValue(Object value) {
        return switch (value) {
            case ElementType type -> DataType.of(type);
            case DeviceId device -> TensorDevice.of(device);
            case Device device -> TensorDevice.of(DeviceId.of(device));
            case TensorView _ ->
                throw new IllegalArgumentException(
                        "a buffer is used in the order of a stream: pass it to launch(stream, ...) or callOn(stream, ...)");
            case Buffer _ ->
                throw new IllegalArgumentException(
                        "a kernel needs a buffer's type and shape: pass TensorView.of(buffer, type, shape)");
            default ->
                throw new IllegalArgumentException(
                        "a kernel cannot take " + value
                                + ": pass a type that PackedFunction lists. A stream is the first argument of launch or callOn");
        };
    }
}
