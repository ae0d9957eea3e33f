package org.backplane.nvidia.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** PTX text. */
final class Ptx implements ModuleImage {
    private static final Pattern COMMENT = Pattern.compile("//[^\n]*+|/\\*.*?\\*/", Pattern.DOTALL);
    private static final Pattern BITS = Pattern.compile("\\.[bsuf](8|16|32|64|128)\\b");
    private static final Pattern LENGTH = Pattern.compile("\\[\\s*+(\\d{1,5})\\s*+]");

    private final String text;

    Ptx(byte[] code) {
        String all = new String(code, UTF_8);
        int end = all.length();
        while (end > 0 && all.charAt(end - 1) == 0) {
            end--;
        }
        text = all.substring(all.startsWith("\uFEFF") ? 1 : 0, end);
        if (text.indexOf(0) >= 0 || !text.contains(".version")) {
            throw new IllegalArgumentException(
                    "the code is neither PTX, a cubin nor a fatbin: compile CUDA C++ with Nvrtc or nvcc first");
        }
    }

    @Override
    public byte[] bytes() {
        return (text + '\0').getBytes(UTF_8);
    }

    @Override
    public Optional<List<Integer>> parameterSizes(String kernel) {
        Matcher entry = Pattern.compile("\\.entry\\s++" + Pattern.quote(kernel) + "(?![\\w$])\\s*+(?:\\(([^)]*+)\\))?")
                .matcher(COMMENT.matcher(text).replaceAll(" "));
        if (!entry.find()) {
            return Optional.empty();
        }
        String parameters = requireNonNullElse(entry.group(1), "");
        List<Integer> sizes = new ArrayList<>();
        for (String parameter : parameters.isBlank() ? new String[0] : parameters.split(",", -1)) {
            Matcher bits = BITS.matcher(parameter);
            Matcher length = LENGTH.matcher(parameter);
            if (!bits.find()) {
                return Optional.empty();
            }
            sizes.add(Integer.parseInt(bits.group(1))
                    / Byte.SIZE
                    * (length.find() ? Integer.parseInt(length.group(1)) : 1));
        }
        return Optional.of(sizes);
    }
}
