package org.backplane.example.embedding;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.backplane.api.BackplaneException;
import org.backplane.embedded.Backplane;
import org.backplane.module.Modules;

/**
 * Answers {@code POST /embed} on the loopback interface: text in, a JSON array out. A new {@code minilm.so} in the
 * deploy folder takes over between two calls.
 */
public final class EmbeddingService implements AutoCloseable {
    private static final int MOST_BYTES = 64 << 10;

    private final Embedder embedder;
    private final HttpServer http;
    // Platform threads, since a model's call would keep a virtual thread's carrier from all other requests.
    private final ExecutorService requests = Executors.newCachedThreadPool();

    EmbeddingService(Embedder embedder, int port) throws IOException {
        this.embedder = embedder;
        http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        http.createContext("/embed", this::handle);
        http.setExecutor(requests);
        http.start();
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length < 2 || arguments.length > 3) {
            System.err.println("usage: java -jar text-embedding.jar DEPLOY_FOLDER TOKENIZER_JSON [PORT]");
            System.exit(2);
        }
        int port = arguments.length == 3 ? Integer.parseInt(arguments[2]) : 8080;
        Backplane backplane = Backplane.builder()
                .deploy(Path.of(arguments[0]))
                .setting("backplane.log.level", "info")
                .start();
        Embedder embedder = new Embedder(backplane.get(Modules.class), Path.of(arguments[1]));
        EmbeddingService service = new EmbeddingService(embedder, port);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            service.close();
            embedder.close();
            backplane.close();
        }));
        System.out.println("Serving " + service.address());
    }

    URI address() {
        return URI.create("http://localhost:" + http.getAddress().getPort() + "/embed");
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] text = exchange.getRequestBody().readNBytes(MOST_BYTES + 1);
            if (!exchange.getRequestMethod().equals("POST")) {
                exchange.getResponseHeaders().set("Allow", "POST");
                reply(exchange, 405, "text/plain", "POST the text, in UTF-8");
            } else if (text.length > MOST_BYTES) {
                reply(exchange, 413, "text/plain", "a text has at most " + MOST_BYTES + " bytes: split it");
            } else {
                embed(exchange, new String(text, UTF_8));
            }
        }
    }

    private void embed(HttpExchange exchange, String text) throws IOException {
        try {
            reply(exchange, 200, "application/json", Arrays.toString(embedder.embed(text)));
        } catch (BackplaneException e) {
            reply(exchange, 503, "text/plain", e.toString());
        }
    }

    private static void reply(HttpExchange exchange, int status, String type, String text) throws IOException {
        byte[] body = (text + "\n").getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        http.stop(1);
        requests.close();
    }
}
