package org.backplane.collective;

import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;
import org.backplane.tensor.TensorView;

/** One block of a tensor, as the count and the type that the operations on buffers take. */
record Elements(long count, DataType type) {
    /** Returns a whole tensor that is only moved. */
    static Elements moved(TensorView tensor) {
        return moved(tensor, 1, tensor, 1);
    }

    /** Returns a block of two tensors that are only moved. A type that no library knows goes as bytes. */
    static Elements moved(TensorView send, int sendBlocks, TensorView receive, int receiveBlocks) {
        long count = block(send.descriptor(), sendBlocks, receive.descriptor(), receiveBlocks);
        ElementType type = send.descriptor().type();
        return DataType.of(type).map(known -> new Elements(count, known)).orElseGet(() -> bytes(count, type));
    }

    /** Returns a block of two tensors that are reduced. */
    static Elements reduced(TensorView send, int sendBlocks, TensorView receive) {
        long count = block(send.descriptor(), sendBlocks, receive.descriptor(), 1);
        ElementType type = send.descriptor().type();
        return new Elements(
                count,
                DataType.of(type)
                        .orElseThrow(() -> new IllegalArgumentException(
                                "no library reduces " + type + ": view the buffer as integers or plain floats")));
    }

    private static Elements bytes(long count, ElementType type) {
        if (count % Byte.SIZE * type.bits() * type.lanes() % Byte.SIZE != 0) {
            throw new IllegalArgumentException(
                    "%d elements of %s end inside a byte: pad each block to whole bytes".formatted(count, type));
        }
        return new Elements(type.byteSize(count), DataType.UINT8);
    }

    private static long block(TensorDescriptor send, int sendBlocks, TensorDescriptor receive, int receiveBlocks) {
        requireContiguous(send);
        requireContiguous(receive);
        if (!send.type().equals(receive.type())) {
            throw new IllegalArgumentException(
                    "a collective converts nothing, and these are %s and %s: use one type".formatted(send, receive));
        }
        if (send.elements() % sendBlocks != 0
                || receive.elements() % receiveBlocks != 0
                || send.elements() / sendBlocks != receive.elements() / receiveBlocks) {
            throw new IllegalArgumentException(
                    "this operation sends %d and receives %d blocks of one size, which %s and %s are not: fit their shapes"
                            .formatted(sendBlocks, receiveBlocks, send, receive));
        }
        return send.elements() / sendBlocks;
    }

    private static void requireContiguous(TensorDescriptor tensor) {
        if (!tensor.isContiguous()) {
            throw new IllegalArgumentException(
                    "collectives take row-major tensors with no gaps, and this is " + tensor + ": copy it to one");
        }
    }
}
