package org.backplane.resolver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class ConfigurationPropertiesTest {
    @Test
    void readsAConfigurationAsEditorsSaveItAndKarafDecodesIt() {
        UnaryOperator<String> misread = text -> new String(text.getBytes(UTF_8), StandardCharsets.ISO_8859_1);

        assertThat(ConfigurationProperties.from(Map.of(
                        misread.apply("\uFEFFBackplane.CUDA.library"),
                        misread.apply("/模型"),
                        "\uFEFF#",
                        "a comment",
                        "backplane.cache",
                        "/café",
                        "backplane.library.path",
                        List.of("/a", "/b"),
                        "service.pid",
                        "org.backplane")))
                .isEqualTo(Map.of(
                        "backplane.cuda.library",
                        "/模型",
                        "backplane.cache",
                        "/café",
                        "backplane.library.path",
                        "/a:/b"));
    }
}
