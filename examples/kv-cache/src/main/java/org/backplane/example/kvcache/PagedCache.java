package org.backplane.example.kvcache;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.backplane.transfer.Region;
import org.backplane.transfer.TransferAgent;

/** A pool of pages for the keys and values of each layer. A sequence has the same page numbers in every layer. */
final class PagedCache {
    static final int LAYERS = 4;
    static final int PAGES = 256;
    static final int PAGE_BYTES = 64 << 10;

    private final List<MemorySegment> layers = Stream.generate(
                    () -> Arena.ofAuto().allocate((long) PAGES * PAGE_BYTES))
            .limit(LAYERS)
            .toList();

    static String regionName(int layer) {
        return "layer-" + layer;
    }

    List<Region> registerWith(TransferAgent agent) {
        return IntStream.range(0, LAYERS)
                .mapToObj(layer -> agent.register(regionName(layer), layers.get(layer)))
                .toList();
    }

    /** Returns a page table. Its pages are scattered, as they are in a server that has run for a while. */
    static List<Integer> allocate(int pages) {
        List<Integer> free = new ArrayList<>(IntStream.range(0, PAGES).boxed().toList());
        Collections.shuffle(free);
        return List.copyOf(free.subList(0, pages));
    }

    static long offset(int page) {
        return (long) page * PAGE_BYTES;
    }

    /** Stands for a model's prefill. */
    void compute(List<Integer> pageTable) {
        Random values = new Random();
        byte[] page = new byte[PAGE_BYTES];
        pagesOf(pageTable).forEach(memory -> {
            values.nextBytes(page);
            memory.copyFrom(MemorySegment.ofArray(page));
        });
    }

    String checksum(List<Integer> pageTable) {
        CRC32C crc = new CRC32C();
        pagesOf(pageTable).forEach(memory -> crc.update(memory.toArray(JAVA_BYTE)));
        return Long.toHexString(crc.getValue());
    }

    private Stream<MemorySegment> pagesOf(List<Integer> pageTable) {
        return layers.stream()
                .flatMap(layer -> pageTable.stream().map(page -> layer.asSlice(offset(page), PAGE_BYTES)));
    }
}
