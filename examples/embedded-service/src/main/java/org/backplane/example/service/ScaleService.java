package org.backplane.example.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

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
import org.backplane.module.DataType;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;

/**
 * Answers {@code GET /scale?1,2,3} on the loopback interface with the kernel of {@code examples/kernel}. Nothing here
 * knows of swaps: a new {@code libscale.so} in the deploy folder takes over between two calls.
 */
public final class ScaleService implements AutoCloseable {
    interface Kernels {
        void scale(Tensor x, Tensor y);
    }

    private final Kernels kernels;
    private final HttpServer http;
    private final ExecutorService requests = Executors.newVirtualThreadPerTaskExecutor();

    ScaleService(Modules modules, int port) throws IOException {
        kernels = modules.module("scale").bind(Kernels.class);
        http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        http.createContext("/scale", this::handle);
        http.setExecutor(requests);
        http.start();
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length < 1 || arguments.length > 2) {
            System.err.println("usage: java -jar embedded-service.jar DEPLOY_FOLDER [PORT]");
            System.exit(2);
        }
        Backplane backplane = Backplane.builder().deploy(Path.of(arguments[0])).start();
        int port = arguments.length == 2 ? Integer.parseInt(arguments[1]) : 8080;
        ScaleService service = new ScaleService(backplane.get(Modules.class), port);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            service.close();
            backplane.close();
        }));
        System.out.println("Serving " + service.address() + "?1,2,3");
    }

    URI address() {
        return URI.create("http://localhost:" + http.getAddress().getPort() + "/scale");
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            try {
                reply(exchange, 200, Arrays.toString(scale(numbersIn(exchange.getRequestURI()))));
            } catch (NumberFormatException _) {
                reply(exchange, 400, "give numbers with commas between them, as in /scale?1,2,3");
            } catch (BackplaneException e) {
                reply(exchange, 503, e.toString());
            }
        }
    }

    private float[] scale(float[] numbers) {
        Tensor result = Tensor.allocate(DataType.FLOAT32, numbers.length);
        kernels.scale(Tensor.copyOf(numbers), result);
        return result.toFloats();
    }

    private static float[] numbersIn(URI request) {
        String[] words = requireNonNullElse(request.getQuery(), "").split(",", -1);
        float[] numbers = new float[words.length];
        for (int i = 0; i < words.length; i++) {
            numbers[i] = Float.parseFloat(words[i]);
        }
        return numbers;
    }

    private static void reply(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = (text + "\n").getBytes(UTF_8);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        http.stop(0);
        requests.close();
    }
}
