package com.example.memcpy;

import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.transfer.TransferAgents;
import org.backplane.transfer.spi.CheckedAgents;
import org.osgi.service.component.annotations.Component;

/** Declares a backend for one of Backplane's own contracts. {@link CheckedAgents} adds all the checks. */
@Component
public final class MemcpyProvider implements BackendProvider {
    private static final String NAME = "memcpy";

    @Override
    public Declaration declare() {
        return Declaration.of(NAME, TransferAgents.class).withLibrary(Library.named("libc.so.6"));
    }

    @Override
    public void open(BackendContext context) {
        Libc libc = context.bind(Libc.class);
        context.provide(
                TransferAgents.class,
                new CheckedAgents(context, NAME, (agent, _) -> () -> MemcpyEngine.start(libc, agent)));
    }
}
