package org.backplane.module.tvmffi.environment;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.module.TensorDevice;
import org.backplane.spi.BackendContext;
import org.backplane.spi.Declaration;

/**
 * The settings of the backend {@code modules}.
 *
 * @param threads how many tasks a parallel loop is split into, unless the kernel says
 * @param instances how many calls one model serves at once on the CPU
 * @param devices where models run, by their names; the empty name stands for all others
 */
public record ModuleSettings(int threads, int instances, Map<String, TensorDevice> devices) {
    public static final int LARGEST = 1024;

    private static final Pattern DEVICE = Pattern.compile("(?is)(?:(.+)=)?\\s*(cpu|host|cuda)\\s*(?::\\s*(\\d{1,4}))?");

    public static Declaration declare(Declaration backend) {
        return backend.withSetting(
                        "threads", "The tasks of a kernel's parallel loop; one for each processor by default")
                .withSetting("instances", "The calls that one model serves at once; one for each processor by default")
                .withSetting("device", "Where models run, such as cuda:1 or ranker=cuda:1,embedder=cpu");
    }

    public static ModuleSettings read(BackendContext context) {
        return new ModuleSettings(
                count(context, "threads"),
                count(context, "instances"),
                context.setting("device").map(ModuleSettings::devices).orElse(Map.of()));
    }

    private static int count(BackendContext context, String key) {
        String text = context.setting(key).orElse(null);
        if (text == null) {
            return Math.min(LARGEST, Runtime.getRuntime().availableProcessors());
        }
        int count = text.strip().matches("\\d{1,4}") ? Integer.parseInt(text.strip()) : 0;
        if (count < 1 || count > LARGEST) {
            throw bad(key, text, "set it to a number from 1 to " + LARGEST);
        }
        return count;
    }

    private static Map<String, TensorDevice> devices(String text) {
        Map<String, TensorDevice> devices = new HashMap<>();
        for (String item : text.split(",", -1)) {
            Matcher device = DEVICE.matcher(item.strip());
            if (device.matches()) {
                int index = Integer.parseInt(Objects.toString(device.group(3), "0"));
                devices.put(
                        Objects.toString(device.group(1), "").strip(),
                        device.group(2).equalsIgnoreCase("cuda") ? TensorDevice.cuda(index) : TensorDevice.CPU);
            } else if (!item.isBlank()) {
                throw bad("device", text, "set it to cpu or cuda:N, or to a list such as ranker=cuda:1,embedder=cpu");
            }
        }
        return Map.copyOf(devices);
    }

    private static BackendUnavailableException bad(String key, String text, String fix) {
        return new BackendUnavailableException(
                Finding.Code.BAD_SETTING, "backplane.modules." + key + " is '" + text + "'", fix);
    }

    /** Returns the device for a model that was compiled for devices like {@code first}. The name may be empty. */
    public TensorDevice deviceOf(String module, TensorDevice first) {
        TensorDevice named = module.isEmpty() ? null : devices.get(module);
        if (named != null && named.type() != first.type()) {
            throw new BackendUnavailableException(
                    Finding.Code.BAD_SETTING,
                    "backplane.modules.device puts %s on %s, and that model was compiled for a device like %s"
                            .formatted(module, named, first),
                    "compile it for that device, or change the setting");
        }
        TensorDevice chosen = named != null ? named : devices.getOrDefault("", first);
        return chosen.type() == first.type() ? chosen : first;
    }
}
