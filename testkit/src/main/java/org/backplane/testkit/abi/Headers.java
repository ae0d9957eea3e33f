package org.backplane.testkit.abi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A vendor's headers, as the compiler sees them. It must be GCC, which can list prototypes. */
final class Headers {
    /** A function's types, as C text. */
    record Prototype(String result, List<String> parameters) {}

    private static final Pattern PROTOTYPE = Pattern.compile("\\*/ extern (.*?)(\\w+) \\((.*)\\);");
    private static final Pattern ERROR = Pattern.compile("<stdin>:(\\d+):\\d+: error: (.*)");
    private static final Pattern CPP_TYPE =
            Pattern.compile("'abi_show<(.*?)\\((.*)\\)> abi_(\\w+)' has incomplete type");

    private final Language language;
    private final String includes;
    private final List<String> flags;
    private final Map<String, Prototype> prototypes = new HashMap<>();

    /** Reads the prototypes of these symbols, at least. */
    Headers(Language language, List<String> names, List<String> flags, List<String> symbols)
            throws IOException, InterruptedException {
        this.language = language;
        this.includes = names.stream().map(name -> "#include <" + name + ">\n").collect(joining());
        this.flags = flags;
        switch (language) {
            case C -> listPrototypes();
            case CPP -> provokePrototypes(symbols);
        }
    }

    private void listPrototypes() throws IOException, InterruptedException {
        Path listing = Files.createTempFile("prototypes", ".txt");
        try {
            String output = compile("", "-aux-info", listing.toString());
            assertThat(output).as("the headers compile").doesNotContain("error:");
            PROTOTYPE
                    .matcher(Files.readString(listing))
                    .results()
                    .forEach(found ->
                            prototypes.put(found.group(2), new Prototype(found.group(1), split(found.group(3)))));
        } finally {
            Files.deleteIfExists(listing);
        }
    }

    /** GCC lists no prototypes for C++, but spells a function's type out in the error for an incomplete template. */
    private void provokePrototypes(List<String> symbols) throws IOException, InterruptedException {
        assertThat(compile("")).as("the headers compile").isEmpty();
        String uses = symbols.stream()
                .distinct()
                .map("abi_show<decltype(%1$s)> abi_%1$s;\n"::formatted)
                .collect(joining());
        CPP_TYPE.matcher(compile("template <class> struct abi_show;\n" + uses))
                .results()
                .forEach(found -> prototypes.put(found.group(3), new Prototype(found.group(1), split(found.group(2)))));
    }

    Language language() {
        return language;
    }

    /** Finds a function by its symbol, so after macros such as {@code #define cuMemAlloc cuMemAlloc_v2}. */
    Optional<Prototype> prototype(String symbol) {
        return Optional.ofNullable(prototypes.get(symbol));
    }

    /** Compiles lines after the headers, and returns the first error of each bad line, by its index. */
    Map<Integer, String> errors(List<String> lines) throws IOException, InterruptedException {
        String output = compile("#line 1\n" + String.join("\n", lines) + "\n");
        Map<Integer, String> errors = new TreeMap<>();
        ERROR.matcher(output)
                .results()
                .forEach(found -> errors.putIfAbsent(Integer.parseInt(found.group(1)) - 1, found.group(2)));
        if (errors.isEmpty()) {
            assertThat(output).as("the compiler's output").isEmpty();
        }
        return errors;
    }

    /** Returns the compiler's output, which is empty only if it succeeded. */
    private String compile(String source, String... options) throws IOException, InterruptedException {
        List<String> command =
                new ArrayList<>(List.of(language.compiler(), "-fsyntax-only", "-w", "-ftrack-macro-expansion=0"));
        command.addAll(flags);
        command.addAll(List.of(options));
        command.addAll(List.of("-x", language.option(), "-"));
        Path input = Files.writeString(Files.createTempFile("claims", ".c"), includes + source);
        try {
            ProcessBuilder builder =
                    new ProcessBuilder(command).redirectInput(input.toFile()).redirectErrorStream(true);
            builder.environment().put("LC_ALL", "C");
            Process compiler = builder.start();
            String output = new String(compiler.getInputStream().readAllBytes(), UTF_8);
            return compiler.waitFor() == 0 ? "" : "error: the compiler failed\n" + output;
        } finally {
            Files.delete(input);
        }
    }

    /** Splits at the commas that are not inside the type of a function pointer. */
    private static List<String> split(String parameters) {
        if (parameters.isEmpty() || parameters.equals("void") || parameters.equals("/* ??? */")) {
            return List.of();
        }
        List<String> types = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (int i = 0; i < parameters.length(); i++) {
            char character = parameters.charAt(i);
            if (character == '(') {
                depth++;
            } else if (character == ')') {
                depth--;
            } else if (character == ',' && depth == 0) {
                types.add(parameters.substring(start, i).strip());
                start = i + 1;
            }
        }
        types.add(parameters.substring(start).strip());
        return types;
    }
}
