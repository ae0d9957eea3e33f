package org.backplane.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ChildrenTest {
    private static Handle<AutoCloseable> newHandle() {
        return Handle.root("calc", new Gate(), () -> {});
    }

    @Test
    void childrenKeepTheirOrderWhicheverIsRemoved() {
        List<Handle<?>> handles = List.of(newHandle(), newHandle(), newHandle());
        for (Handle<?> removed : handles) {
            Children children = new Children();
            List<Children.Link> links = handles.stream().map(Children.Link::new).toList();
            links.forEach(children::add);

            children.remove(new Children.Link(removed));
            children.remove(links.get(handles.indexOf(removed)));

            assertThat(children.newestFirst())
                    .isEqualTo(handles.reversed().stream()
                            .filter(each -> !each.equals(removed))
                            .toList());
            links.forEach(children::remove);
            assertThat(children.newestFirst()).isEmpty();
        }
    }
}
