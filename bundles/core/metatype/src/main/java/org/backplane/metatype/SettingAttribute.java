package org.backplane.metatype;

import org.backplane.api.Setting;
import org.jspecify.annotations.Nullable;
import org.osgi.service.metatype.AttributeDefinition;

/** One setting. All are text, since a blank one means unset, which a tool's check box could not say. */
record SettingAttribute(Setting setting) implements AttributeDefinition {
    @Override
    public String getName() {
        return setting.key();
    }

    @Override
    public String getID() {
        return setting.key();
    }

    @Override
    public String getDescription() {
        return setting.description();
    }

    @Override
    public int getCardinality() {
        return 0;
    }

    @Override
    public int getType() {
        return STRING;
    }

    @Override
    public String @Nullable [] getOptionValues() {
        return null;
    }

    @Override
    public String @Nullable [] getOptionLabels() {
        return null;
    }

    @Override
    public @Nullable String validate(String value) {
        return null;
    }

    @Override
    public String @Nullable [] getDefaultValue() {
        return setting.defaultValue().map(value -> new String[] {value}).orElse(null);
    }
}
