package org.backplane.launcher.shell;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Function;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;

/**
 * Makes Gogo's commands on bundles fail, and say why. They return an error as their text, after which a script would go
 * on, and answer an unknown bundle with the signatures of their methods.
 */
record BundleCommands(BundleContext context, Session.GogoCommands gogo) {
    /** What a command takes at one position. */
    private enum Operand {
        BUNDLE,
        URL,
        BUNDLE_OR_URL,
        OTHER
    }

    /** The last operand of each may be repeated. */
    private static final Map<String, List<Operand>> OPERANDS = Map.of(
            "start", List.of(Operand.BUNDLE_OR_URL),
            "stop", List.of(Operand.BUNDLE),
            "update", List.of(Operand.BUNDLE, Operand.URL),
            "uninstall", List.of(Operand.BUNDLE),
            "refresh", List.of(Operand.BUNDLE),
            "resolve", List.of(Operand.BUNDLE),
            "headers", List.of(Operand.BUNDLE),
            "which", List.of(Operand.BUNDLE, Operand.OTHER),
            "inspect", List.of(Operand.OTHER, Operand.OTHER, Operand.BUNDLE),
            "bundlelevel", List.of(Operand.BUNDLE));

    private static final List<String> SILENT_ON_SUCCESS = List.of("start", "stop", "update", "uninstall");
    private static final List<String> NEED_AN_OPERAND = List.of("update", "which", "bundlelevel");
    private static final Pattern EXCEPTION_CLASS = Pattern.compile("(?m)^[\\w.]+Exception: ");

    void shadowIn(CommandSession session) {
        OPERANDS.forEach(
                (name, operands) -> shadow(session, name, (current, words) -> run(current, name, operands, words)));
        shadow(session, "install", this::install);
    }

    private static void shadow(CommandSession session, String name, Function function) {
        session.put(name, function);
        session.put("felix:" + name, function);
    }

    private @Nullable Object run(CommandSession session, String name, List<Operand> operands, List<Object> words)
            throws Exception {
        if (words.isEmpty() && NEED_AN_OPERAND.contains(name)) {
            throw new IllegalArgumentException(name + " needs a bundle's id or symbolic name; lb -s lists them");
        }
        List<Object> checked = new ArrayList<>();
        int position = 0;
        boolean levelFollows = false;
        for (Object word : words) {
            String text = String.valueOf(word);
            if (text.startsWith("-") || levelFollows) {
                levelFollows = name.equals("bundlelevel") && text.startsWith("-");
                checked.add(word);
            } else {
                Operand operand = operands.get(Math.min(position++, operands.size() - 1));
                boolean typed = word instanceof CharSequence || word instanceof Number;
                checked.add(typed ? check(session, operand, text) : word);
            }
        }
        Object result = gogo.call(session, "felix:" + name, checked);
        if (!SILENT_ON_SUCCESS.contains(name)) {
            return result;
        }
        if (!text(result).isEmpty()) {
            throw failure(name, text(result));
        }
        return null;
    }

    private String check(CommandSession session, Operand operand, String word) {
        return switch (operand) {
            case OTHER -> word;
            case URL -> jarUrl(session, word);
            case BUNDLE -> idOf(word).orElseThrow(() -> unknown(word));
            case BUNDLE_OR_URL -> {
                boolean file = FileArguments.isUrl(word) || word.contains("/") || word.endsWith(".jar");
                yield file ? jarUrl(session, word) : check(session, Operand.BUNDLE, word);
            }
        };
    }

    /** Checks a local jar first. Felix would stop the bundle that it is to update, and then log a stack trace. */
    private static String jarUrl(CommandSession session, String word) {
        String url = FileArguments.url(session, word);
        if (FileArguments.isFileUrl(url)) {
            checkJar(FileArguments.path(session, url));
        }
        return url;
    }

    private static void checkJar(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new IllegalArgumentException(
                    file + (Files.exists(file) ? " is no file" : " does not exist") + "\n  fix: name a bundle's jar");
        }
        String version;
        try (JarFile jar = new JarFile(file.toFile(), false)) {
            version = Objects.requireNonNullElse(jar.getManifest(), new Manifest())
                    .getMainAttributes()
                    .getValue(Constants.BUNDLE_VERSION);
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    file + " cannot be read as a jar: " + e.getMessage() + "\n  fix: copy or build it again", e);
        }
        try {
            Version.parseVersion(version);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    file + " has the Bundle-Version '" + version + "', which is not an OSGi version\n  fix: write three"
                            + " numbers and a qualifier with dots between them, such as 1.0.0.SNAPSHOT",
                    e);
        }
    }

    private Optional<String> idOf(String word) {
        return Stream.of(context.getBundles())
                .filter(bundle -> word.equals(Long.toString(bundle.getBundleId()))
                        || word.equals(bundle.getSymbolicName())
                        || word.equals(bundle.getLocation()))
                .findFirst()
                .map(bundle -> Long.toString(bundle.getBundleId()));
    }

    private IllegalArgumentException unknown(String word) {
        List<String> names = Stream.of(context.getBundles())
                .map(Bundle::getSymbolicName)
                .filter(Objects::nonNull)
                .toList();
        return new IllegalArgumentException("there is no bundle '" + word + "'"
                + UserText.suggestion(word, names).orElse("; lb -s lists them"));
    }

    /** One at a time, since Gogo drops the errors if any succeeds. */
    private String install(CommandSession session, List<Object> locations) throws Exception {
        if (locations.isEmpty()) {
            throw failure("install", "give the URL of a bundle, such as file:my.jar");
        }
        StringJoiner installed = new StringJoiner("\n");
        for (Object location : locations) {
            String url = jarUrl(session, String.valueOf(location));
            String said = text(gogo.call(session, "felix:install", List.of(url)));
            if (!said.startsWith("Bundle ID")) {
                throw failure("install", said);
            }
            installed.add(said);
        }
        return installed.toString();
    }

    private static String text(@Nullable Object result) {
        return Objects.toString(result, "").strip();
    }

    private static IllegalArgumentException failure(String name, String said) {
        return new IllegalArgumentException(
                "cannot " + name + ": " + EXCEPTION_CLASS.matcher(said).replaceAll(""));
    }
}
