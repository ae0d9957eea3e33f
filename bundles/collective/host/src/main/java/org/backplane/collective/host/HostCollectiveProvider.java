package org.backplane.collective.host;

import org.backplane.collective.Collectives;
import org.backplane.collective.spi.CheckedCollectives;
import org.backplane.device.spi.HostTasks;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code host-collective} backend, which is ranked last. */
@Component
public final class HostCollectiveProvider implements BackendProvider {
    @Override
    public Declaration declare() {
        return Declaration.of(HostCollectives.NAME, Collectives.class)
                .withNeeds(HostCollectives.ACCELERATOR)
                .withRanking(Integer.MIN_VALUE);
    }

    @Override
    public void open(BackendContext context) {
        HostTasks tasks = context.dependency(HostCollectives.ACCELERATOR).implementation(HostTasks.class);
        CheckedCollectives.provide(context, new HostCollectives(tasks));
    }
}
