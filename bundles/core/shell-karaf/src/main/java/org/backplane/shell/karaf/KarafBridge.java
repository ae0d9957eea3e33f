package org.backplane.shell.karaf;

import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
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
    /** A service property: the options with which a viewer's command changes something, and so needs an admin. */
    private static final String ADMIN_OPTIONS = "backplane.command.admin.options";

    private final SessionFactory shell;
    private final Map<Command, KarafCommand> registered = Collections.synchronizedMap(new IdentityHashMap<>());

    @Activate
    public KarafBridge(@Reference SessionFactory shell) {
        this.shell = shell;
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addCommand(Command command, Map<String, Object> properties) {
        KarafCommand adapter = new KarafCommand(
                command, properties.get(ADMIN_OPTIONS) instanceof Collection<?> options ? options : List.of());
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
