package org.backplane.tests.soak;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Deals its cards in a seeded order, and shuffles when all are dealt, so that even a short run sees most of them. */
final class Deck<T> {
    private final List<T> cards = new ArrayList<>();
    private final Random random;
    private int dealt;

    Deck(Random random) {
        this.random = random;
    }

    Deck<T> with(int copies, T card) {
        cards.addAll(Collections.nCopies(copies, card));
        return this;
    }

    Deck<T> withEach(Collection<T> each) {
        cards.addAll(each);
        return this;
    }

    int size() {
        return cards.size();
    }

    T next() {
        if (dealt % cards.size() == 0) {
            Collections.shuffle(cards, random);
        }
        return cards.get(dealt++ % cards.size());
    }
}
