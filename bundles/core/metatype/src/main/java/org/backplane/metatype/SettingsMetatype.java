package org.backplane.metatype;

import java.io.InputStream;
import java.util.List;
import org.backplane.api.BackendResolver;
import org.backplane.api.Setting;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.metatype.AttributeDefinition;
import org.osgi.service.metatype.MetaTypeProvider;
import org.osgi.service.metatype.ObjectClassDefinition;

/** Describes the settings at run time and not in XML, since each backend that starts brings keys of its own. */
@Component(property = MetaTypeProvider.METATYPE_PID + "=" + Setting.PID)
public final class SettingsMetatype implements MetaTypeProvider {
    private record Definition(List<Setting> settings) implements ObjectClassDefinition {
        @Override
        public String getName() {
            return "Backplane";
        }

        @Override
        public String getID() {
            return Setting.PID;
        }

        @Override
        public String getDescription() {
            return "Which libraries the backends load, and how they are chosen and swapped";
        }

        @Override
        public AttributeDefinition[] getAttributeDefinitions(int filter) {
            return settings.stream()
                    .filter(_ -> filter != REQUIRED)
                    .map(SettingAttribute::new)
                    .toArray(AttributeDefinition[]::new);
        }

        @Override
        public @Nullable InputStream getIcon(int size) {
            return null;
        }
    }

    private final BackendResolver resolver;

    @Activate
    public SettingsMetatype(@Reference BackendResolver resolver) {
        this.resolver = resolver;
    }

    @Override
    public ObjectClassDefinition getObjectClassDefinition(String id, @Nullable String locale) {
        if (!Setting.PID.equals(id)) {
            throw new IllegalArgumentException("only " + Setting.PID + " is described here, not " + id);
        }
        return new Definition(resolver.settings());
    }

    @Override
    public String @Nullable [] getLocales() {
        return null;
    }
}
