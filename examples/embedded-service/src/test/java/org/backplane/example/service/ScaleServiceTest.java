package org.backplane.example.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.backplane.embedded.Backplane;
import org.backplane.module.Modules;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class ScaleServiceTest {
    private static final int CALLERS = 4;
    private static final String DOUBLED = "200 [2.0, 4.0]";
    private static final String TRIPLED = "200 [3.0, 6.0]";

    @TempDir
    Path folder;

    @Test
    void noRequestFailsWhileTheKernelIsReplaced() throws Exception {
        Path deploy = Files.createDirectory(folder.resolve("deploy"));
        Files.move(ScaleKernel.compile(folder, "2.0f"), deploy.resolve("libscale.so"));
        Path next = ScaleKernel.compile(folder, "3.0f");
        ExecutorService threads = Executors.newCachedThreadPool();
        try (Backplane backplane = Backplane.builder()
                        .deploy(deploy)
                        .setting("backplane.cache", folder.resolve("cache").toString())
                        .start();
                ScaleService service = new ScaleService(backplane.get(Modules.class), 0);
                HttpClient client = HttpClient.newHttpClient()) {
            CountDownLatch calling = new CountDownLatch(CALLERS);
            List<Future<Set<String>>> callers = new ArrayList<>();
            for (int i = 0; i < CALLERS; i++) {
                callers.add(threads.submit(() -> {
                    Set<String> answers = new LinkedHashSet<>(Set.of(get(client, service, "1,2")));
                    calling.countDown();
                    while (!answers.contains(TRIPLED)) {
                        answers.add(get(client, service, "1,2"));
                    }
                    return answers;
                }));
            }
            calling.await();

            Files.move(next, deploy.resolve("libscale.so"), StandardCopyOption.ATOMIC_MOVE);

            for (Future<Set<String>> caller : callers) {
                assertThat(caller.get()).containsExactly(DOUBLED, TRIPLED);
            }
            assertThat(get(client, service, "one")).startsWith("400 give numbers");
        } finally {
            threads.shutdownNow();
        }
    }

    private static String get(HttpClient client, ScaleService service, String query) throws Exception {
        HttpResponse<String> response = client.send(
                HttpRequest.newBuilder(URI.create(service.address() + "?" + query))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body().strip();
    }
}
