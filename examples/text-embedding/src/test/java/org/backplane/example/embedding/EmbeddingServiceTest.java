package org.backplane.example.embedding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.embedded.Backplane;
import org.backplane.module.Modules;
import org.backplane.testkit.Load;
import org.backplane.tests.support.TvmCompiler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The service on the real tokenizer and TVM, with small models that give each token an axis of its own. */
class EmbeddingServiceTest {
    private static final String FIRST = "200 [0.0, 0.5, 0.5, 0.5, 0.5]";
    private static final String SECOND = "200 [0.0, -0.5, -0.5, -0.5, -0.5]";

    @TempDir
    Path folder;

    @Test
    void noRequestFailsWhileTheModelIsReplaced() throws Exception {
        TvmCompiler.run(Path.of("src/test/resources/small_encoder.py"), folder);
        Path deploy = Files.createDirectory(folder.resolve("deploy"));
        Files.move(folder.resolve("first.so"), deploy.resolve("minilm.so"));
        try (Backplane backplane = Backplane.builder()
                        .deploy(deploy)
                        .setting("backplane.library.path", TvmCompiler.runtimes())
                        .setting("backplane.cache", folder.resolve("cache").toString())
                        .start();
                Embedder embedder = new Embedder(backplane.get(Modules.class), folder.resolve("tokenizer.json"));
                EmbeddingService service = new EmbeddingService(embedder, 0);
                HttpClient client = HttpClient.newHttpClient()) {
            assertThat(post(client, service, "Cafés")).isEqualTo(FIRST);
            assertThat(post(client, service, "")).startsWith("200 [0.0, 0.707");
            assertThat(post(client, service, "x".repeat(65_537))).startsWith("413");
            float[] cut = embedder.embed("cafe ".repeat(1000));
            assertThat(cut[3] / cut[1]).as("words beside [CLS] and [SEP]").isCloseTo(254, within(0.01f));

            Set<String> answers = ConcurrentHashMap.newKeySet();
            try (Load load = new Load(2, () -> answers.add(post(client, service, "Cafés")))) {
                load.awaitCalls(1);
                Files.move(folder.resolve("second.so"), deploy.resolve("minilm.so"), StandardCopyOption.ATOMIC_MOVE);
                while (!answers.contains(SECOND)) {
                    load.awaitCalls(1);
                }
            }
            assertThat(answers).containsExactlyInAnyOrder(FIRST, SECOND);
        }
    }

    private static String post(HttpClient client, EmbeddingService service, String text) {
        HttpResponse<String> response = client.sendAsync(
                        HttpRequest.newBuilder(service.address())
                                .POST(BodyPublishers.ofString(text))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
        return response.statusCode() + " " + response.body().strip();
    }
}
