package org.backplane.example.kvcache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.Base64;
import java.util.List;

/** What decode asks of prefill: the pages to fill, and the way to them. It travels as a notification. */
record Request(List<Integer> pageTable, String base64Descriptor) {
    static Request of(List<Integer> pageTable, byte[] descriptor) {
        return new Request(pageTable, Base64.getEncoder().encodeToString(descriptor));
    }

    static Request parse(String text) {
        List<String> words = List.of(text.split(" ", -1));
        return new Request(words.stream().skip(1).map(Integer::valueOf).toList(), words.getFirst());
    }

    byte[] descriptor() {
        return Base64.getDecoder().decode(base64Descriptor);
    }

    byte[] toMessage() {
        return pageTable.stream()
                .map(String::valueOf)
                .collect(joining(" ", base64Descriptor + " ", ""))
                .getBytes(UTF_8);
    }
}
