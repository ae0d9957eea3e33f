package org.backplane.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InvocationTest {
    private static final Command ECHO = new Command() {
        @Override
        public Usage usage() {
            return new Usage(
                    "test:echo",
                    "Repeat the arguments",
                    List.of(
                            new Usage.Option("--arch", "sm_90", "an architecture"),
                            new Usage.Option("--out", "FILE", "a file")),
                    List.of(
                            new Usage.Operand("NAME", false, () -> List.of("cuda")),
                            new Usage.Operand("PATH", true, List::of)));
        }

        @Override
        public Result run(Arguments arguments) {
            return new Result(List.of(arguments.all("--arch"), arguments.get("NAME"), arguments.find("PATH")), "text");
        }
    };

    private static String run(String... words) throws Exception {
        StringBuilder out = new StringBuilder();
        Invocation.run(ECHO, List.of(words), Path.of(""), out::append);
        return out.toString();
    }

    @Test
    void takesOptionsAnywhereAndKeepsWordsAsTyped() throws Exception {
        assertThat(run("007", "--arch", "--json", "--json", "--arch=a=b"))
                .isEqualTo("[[\"--json\",\"a=b\"],\"007\",null]");
        assertThat(run("--json", "-1", "--", "--help")).isEqualTo("[[],\"-1\",\"--help\"]");
        assertThat(run("x")).isEqualTo("text");
    }

    @Test
    void aLastOperandWithDotsTakesTheRest() throws Exception {
        Command call = new Command() {
            @Override
            public Usage usage() {
                Usage.Operand rest = new Usage.Operand("ARG...", true, List::of);
                return new Usage("test:call", "", List.of(), List.of(Usage.Operand.required("NAME"), rest));
            }

            @Override
            public Result run(Arguments arguments) {
                return new Result("", arguments.all("ARG...").toString());
            }
        };
        List<String> printed = new ArrayList<>();

        Invocation.run(call, List.of("f", "1", "", "-2"), Path.of(""), printed::add);
        Invocation.run(call, List.of("f"), Path.of(""), printed::add);

        assertThat(printed).containsExactly("[1, , -2]", "[]");
    }

    @Test
    void jsonIsOneAsciiLine() throws Exception {
        assertThat(run("--json", "a\"\\\n\té")).isEqualTo("[[],\"a\\\"\\\\\\n\\u0009\\u00e9\",null]");
    }

    @ParameterizedTest
    @CsvSource({
        "x --acrh y, did you mean --arch?",
        "x --arch, --arch needs a value",
        "--json, NAME is missing",
        "a b c, one argument too many"
    })
    void explainsMisuseWithTheUsage(String line, String problem) {
        assertThatThrownBy(() -> run(line.split(" ")))
                .hasMessageContaining(problem)
                .hasMessageEndingWith("usage: test:echo [--json] [--arch sm_90] [--out FILE] NAME [PATH]");
    }

    @Test
    void helpNeedsNoOperands() throws Exception {
        assertThat(run("--help"))
                .startsWith("Repeat the arguments\nusage: test:echo")
                .contains("an architecture");
    }

    @Test
    void completesTheNextOperandOrValue() {
        assertThat(Invocation.complete(ECHO.usage(), List.of("--arch", "x")))
                .contains("cuda", "--json")
                .doesNotContain("");
        assertThat(Invocation.complete(ECHO.usage(), List.of("cuda")))
                .contains("")
                .doesNotContain("cuda");
        assertThat(Invocation.complete(ECHO.usage(), List.of("--out"))).containsExactly("");
    }
}
