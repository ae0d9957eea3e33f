package org.backplane.shell.karaf;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.karaf.shell.api.console.SessionFactory;
import org.backplane.command.Command;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/** Registers a Karaf command for each {@link Command} service. */
@Component(service = {})
public final class KarafBridge {
    private final SessionFactory shell;
    private final Map<Command, KarafCommand> registered = Collections.synchronizedMap(new IdentityHashMap<>());

    @Activate
    public KarafBridge(@Reference SessionFactory shell) {
        this.shell = shell;
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addCommand(Command command) {
        KarafCommand adapter = new KarafCommand(command);
        registered.put(command, adapter);
        shell.getRegistry().register(adapter);
    }

    void removeCommand(Command command) {
        KarafCommand adapter = registered.remove(command);
        if (adapter != null) {
            shell.getRegistry().unregister(adapter);
        }
    }
}
