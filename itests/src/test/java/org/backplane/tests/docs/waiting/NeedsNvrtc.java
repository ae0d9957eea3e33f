package org.backplane.tests.docs.waiting;

import org.osgi.service.component.annotations.Component;

/** From {@code resolver.md}. It is a bundle's only class. */
@Component(property = "osgi.ds.satisfying.condition.target=(osgi.condition.id=backplane.nvrtc)")
public final class NeedsNvrtc implements Runnable {
    @Override
    public void run() {}
}
