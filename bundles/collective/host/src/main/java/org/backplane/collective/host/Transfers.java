package org.backplane.collective.host;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.backplane.collective.Reduction;
import org.backplane.collective.spi.Operation;
import org.backplane.runtime.Ffm;

/** Does one operation for all the ranks that take part. */
final class Transfers {
    /** A reduction goes through a piece of this size, which stays in the cache and lets it work in place. */
    private static final long PIECE = 32 << 10;

    private Transfers() {}

    /** Runs the matching parts of one operation, which are in rank order. */
    static void run(List<Operation> parts) {
        Operation first = parts.getFirst();
        long block = first.bytes();
        switch (first.kind()) {
            case ALL_REDUCE -> reduce(parts, 0, parts);
            case REDUCE -> reduce(parts, 0, List.of(parts.get(first.rank())));
            case REDUCE_SCATTER -> {
                for (int rank = 0; rank < parts.size(); rank++) {
                    reduce(parts, rank * block, List.of(parts.get(rank)));
                }
            }
            case BROADCAST -> parts.forEach(part -> copy(parts.get(first.rank()).send(), part.receive(), block));
            case ALL_GATHER -> exchange(parts, 0);
            case ALL_TO_ALL -> exchange(parts, block);
            case SEND -> copy(first.send(), parts.getLast().receive(), block);
            case RECEIVE -> copy(parts.getLast().send(), first.receive(), block);
            case BARRIER -> {}
        }
    }

    /** Gives each rank a block from each. The stride is how far apart a sender's blocks for successive ranks lie. */
    private static void exchange(List<Operation> parts, long stride) {
        long block = parts.getFirst().bytes();
        for (int from = 0; from < parts.size(); from++) {
            for (int to = 0; to < parts.size(); to++) {
                copy(parts.get(from).send() + to * stride, parts.get(to).receive() + from * block, block);
            }
        }
    }

    private static void reduce(List<Operation> senders, long offset, List<Operation> receivers) {
        Operation first = senders.getFirst();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment scratch = arena.allocate(Math.min(PIECE, first.bytes()), Long.BYTES);
            for (long done = 0; done < first.bytes(); done += PIECE) {
                long bytes = Math.min(PIECE, first.bytes() - done);
                long start = offset + done;
                MemorySegment result = scratch.asSlice(0, bytes);
                List<MemorySegment> inputs = senders.stream()
                        .map(sender -> at(sender.send() + start, bytes))
                        .toList();
                if (first.reduction() == Reduction.AVERAGE) {
                    Average.compute(result, inputs, first.type());
                } else {
                    Arithmetic.reduce(result, inputs, first.type(), first.reduction());
                }
                for (Operation receiver : receivers) {
                    at(receiver.receive() + done, bytes).copyFrom(result);
                }
            }
        }
    }

    private static void copy(long from, long to, long bytes) {
        if (from != to) {
            at(to, bytes).copyFrom(at(from, bytes));
        }
    }

    private static MemorySegment at(long address, long bytes) {
        return Ffm.unsafeSegment(address, bytes, Arena.global());
    }
}
