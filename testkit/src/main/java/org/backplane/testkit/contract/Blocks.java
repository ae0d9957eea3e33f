package org.backplane.testkit.contract;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.backplane.transfer.Batch;
import org.backplane.transfer.Region;
import org.backplane.transfer.Target;

/** Seeded data and batches for the tests of transfer agents. */
public final class Blocks {
    private Blocks() {}

    public static MemorySegment fill(MemorySegment memory, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        for (long offset = 0; offset + Long.BYTES <= memory.byteSize(); offset += Long.BYTES) {
            memory.set(ValueLayout.JAVA_LONG_UNALIGNED, offset, random.nextLong());
        }
        return memory;
    }

    public static List<Integer> shuffled(int count, long seed) {
        List<Integer> order = new ArrayList<>(IntStream.range(0, count).boxed().toList());
        Collections.shuffle(order, new SplittableRandom(seed));
        return order;
    }

    /** Pairs each local block with the target's block of the number in the list. */
    public static Batch scatter(Region local, Target target, List<Integer> order, long blockBytes) {
        Batch batch = new Batch();
        for (int block = 0; block < order.size(); block++) {
            batch.add(local, block * blockBytes, target, order.get(block) * blockBytes, blockBytes);
        }
        return batch;
    }

    public static Batch whole(Region local, Target target) {
        return new Batch().add(local, 0, target, 0, local.byteSize());
    }

    public static long checksum(MemorySegment memory) {
        return checksum(memory, List.of(0), memory.byteSize());
    }

    public static long checksum(MemorySegment memory, List<Integer> order, long blockBytes) {
        CRC32C crc = new CRC32C();
        order.forEach(block ->
                crc.update(memory.asSlice(block * blockBytes, blockBytes).asByteBuffer()));
        return crc.getValue();
    }
}
