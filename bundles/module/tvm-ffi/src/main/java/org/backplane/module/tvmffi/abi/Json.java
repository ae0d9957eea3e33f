package org.backplane.module.tvmffi.abi;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the few lines of JSON in a function's metadata, which is too little to put a library in every container for. */
final class Json {
    private static final int DEEPEST = 200;
    private static final Pattern WORD = Pattern.compile("true|false|null|-?\\d++(\\.\\d++)?([eE][-+]?\\d++)?");
    private static final String ESCAPES = "\"\\/bfnrt";
    private static final String ESCAPED = "\"\\/\b\f\n\r\t";

    private final String text;
    private int at;

    private Json(String text) {
        this.text = text;
    }

    /**
     * Returns maps, lists, strings, longs, doubles, booleans and null.
     *
     * @throws IllegalArgumentException if it is not JSON
     */
    static @Nullable Object parse(String text) {
        Json json = new Json(text);
        Object value = json.value(0);
        json.skipSpace();
        if (json.at < text.length()) {
            throw json.expected("the end");
        }
        return value;
    }

    private @Nullable Object value(int depth) {
        if (depth > DEEPEST) {
            throw expected("less nesting");
        }
        if (accept('{')) {
            Map<String, @Nullable Object> members = new LinkedHashMap<>();
            items('}', () -> {
                require('"');
                String key = string();
                require(':');
                members.put(key, value(depth + 1));
            });
            return Collections.unmodifiableMap(members);
        }
        if (accept('[')) {
            List<@Nullable Object> items = new ArrayList<>();
            items(']', () -> items.add(value(depth + 1)));
            return Collections.unmodifiableList(items);
        }
        return accept('"') ? string() : word();
    }

    private void items(char end, Runnable item) {
        if (!accept(end)) {
            do {
                item.run();
            } while (accept(','));
            require(end);
        }
    }

    private @Nullable Object word() {
        Matcher word = WORD.matcher(text).region(at, text.length());
        if (!word.lookingAt()) {
            throw expected("a value");
        }
        at = word.end();
        return switch (word.group()) {
            case "null" -> null;
            case "true", "false" -> Boolean.valueOf(word.group());
            default ->
                word.group().matches("-?\\d{1,18}")
                        ? (Object) Long.valueOf(word.group())
                        : (Object) Double.valueOf(word.group());
        };
    }

    private String string() {
        StringBuilder value = new StringBuilder();
        for (char c = next(); c != '"'; c = next()) {
            if (c != '\\') {
                value.append(c);
            } else if ((c = next()) == 'u') {
                value.append((char) HexFormat.fromHexDigits(new String(new char[] {next(), next(), next(), next()})));
            } else if (ESCAPES.indexOf(c) >= 0) {
                value.append(ESCAPED.charAt(ESCAPES.indexOf(c)));
            } else {
                throw expected("an escape");
            }
        }
        return value.toString();
    }

    private char next() {
        if (at == text.length()) {
            throw expected("the end of a string");
        }
        return text.charAt(at++);
    }

    private void skipSpace() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
    }

    private boolean accept(char c) {
        skipSpace();
        boolean found = at < text.length() && text.charAt(at) == c;
        at += found ? 1 : 0;
        return found;
    }

    private void require(char c) {
        if (!accept(c)) {
            throw expected("'" + c + "'");
        }
    }

    private IllegalArgumentException expected(String what) {
        return new IllegalArgumentException("expected " + what + " at character " + at);
    }
}
