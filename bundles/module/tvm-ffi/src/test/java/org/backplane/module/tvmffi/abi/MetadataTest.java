package org.backplane.module.tvmffi.abi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.BackplaneException;
import org.backplane.module.FunctionInfo;
import org.junit.jupiter.api.Test;

class MetadataTest {
    private static FunctionInfo read(String json) {
        return Metadata.read("f", Optional.of(json), Optional.empty());
    }

    @Test
    void valuesHaveTheTypesThatResultsHave() {
        assertThat(read("{\"small\": 1, \"list\": [2, 2.5, \"\\u00e9\"], \"none\": null}")
                        .metadata())
                .isEqualTo(Map.of("small", 1L, "list", List.of(2L, 2.5, "\u00e9")));
    }

    @Test
    void malformedTextIsAnErrorThatNamesTheFunction() {
        for (String json : List.of("{", "[1]", "{\"type_schema\": \"{}\"}", "{\"a\":" + "[".repeat(100_000))) {
            assertThatThrownBy(() -> read(json))
                    .isInstanceOf(BackplaneException.class)
                    .hasMessageContaining("the metadata of f is malformed");
        }
    }
}
