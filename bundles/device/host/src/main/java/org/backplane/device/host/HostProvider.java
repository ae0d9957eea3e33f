package org.backplane.device.host;

import java.util.List;
import org.backplane.device.Accelerator;
import org.backplane.device.spi.CheckedAccelerator;
import org.backplane.device.spi.HostTasks;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code host} backend, which is ranked last. */
@Component
public final class HostProvider implements BackendProvider {
    static final String NAME = "host";

    @Override
    public Declaration declare() {
        return Declaration.of(NAME, Accelerator.class, HostTasks.class).withRanking(Integer.MIN_VALUE);
    }

    @Override
    public void open(BackendContext context) {
        HostDriver driver = new HostDriver();
        context.provide(Accelerator.class, new CheckedAccelerator(context, NAME, List.of(driver)));
        context.provide(HostTasks.class, driver);
    }
}
