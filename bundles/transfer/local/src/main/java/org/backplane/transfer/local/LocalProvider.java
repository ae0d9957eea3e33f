package org.backplane.transfer.local;

import java.util.function.Supplier;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.TransferAgents;
import org.backplane.transfer.spi.CheckedAgents;
import org.backplane.transfer.spi.Engine;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code local-transfer} backend, which is ranked last. */
@Component
public final class LocalProvider implements BackendProvider {
    private static final String NAME = "local-transfer";

    @Override
    public Declaration declare() {
        return Declaration.of(NAME, TransferAgents.class).withRanking(Integer.MIN_VALUE);
    }

    @Override
    public void open(BackendContext context) {
        context.provide(TransferAgents.class, new CheckedAgents(context, NAME, LocalProvider::prepare));
    }

    private static Supplier<Engine> prepare(String agent, AgentOptions options) {
        // The options say how peers may be reached, so a program runs unchanged where this backend is the only one.
        return () -> LocalEngine.start(agent);
    }
}
