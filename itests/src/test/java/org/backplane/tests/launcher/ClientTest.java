package org.backplane.tests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.backplane.runtime.Platform;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code backplane client}, in another working folder than its server, whose state has a path too long for a socket. */
class ClientTest {
    @TempDir
    static Path folder;

    private static Path state;
    private static Path work;
    private static Running server;
    private static Launch client;

    @BeforeAll
    static void startTheServer() throws Exception {
        Needs.require(Platform.current().isPresent(), "needs Linux");
        state = folder.resolve("the state 模型 " + "x".repeat(100));
        work = Files.createDirectory(folder.resolve("client"));
        server = Running.server(
                new Launch(folder).with("BACKPLANE_STATE", state).with("BACKPLANE_REQUIRE", "zlib,module:k"));
        client = new Launch(work).with("BACKPLANE_STATE", state);
    }

    @AfterAll
    static void stop() throws Exception {
        if (server != null) {
            server.close();
        }
    }

    private static Launch.Outcome ask(String commands) throws Exception {
        return client.run("client", "-c", commands);
    }

    @Test
    void aKernelIsLoadedSwappedCountedAndHealthChecked() throws Exception {
        Needs.cCompiler();
        CCompiler.compile("deploy/kernel.c", work.resolve("one.so"), "-DSHIFT=1");
        CCompiler.compile("deploy/kernel.c", work.resolve("sub/two.so"), "-DSHIFT=2");
        Launch.Outcome before = ask("backend:health --json");
        assertThat(before.status()).isEqualTo(1);
        assertThat(before.out())
                .startsWith("{\"healthy\":false,\"problems\":[{\"code\":")
                .contains("module:k");

        List<JsonNode> lines = ask("""
                        backend:stats --json --on; module:load --json k one.so; module:call --json k shift 10
                        cd sub > /dev/null; module:load --json k two.so; module:call --json k shift 10
                        checksum:crc32 --json a; backend:health --json; backend:stats --json --off
                        """).json();

        assertThat(lines.get(2).get("result").asInt()).isEqualTo(11);
        assertThat(lines.get(4).get("result").asInt()).isEqualTo(12);
        assertThat(lines.get(6)).hasToString("{\"healthy\":true,\"problems\":[]}");
        assertThat(lines.get(7).toString())
                .contains("{\"target\":\"module:k\",\"method\":\"shift\",\"calls\":2,\"failures\":0,")
                .contains("{\"target\":\"zlib\",\"method\":\"Checksum.crc32\",\"calls\":1,\"failures\":0,");
    }

    @Test
    void outputAndStatusAreThoseOfALocalRun() throws Exception {
        Files.writeString(
                work.resolve("my script.gosh"),
                "\uFEFFeach [é 模型] {\r\n  echo $it\r\n}\r\nlb -s > bundles.txt\r\n",
                StandardCharsets.UTF_16LE);
        String commands = "source 'my script.gosh'; cat < bundles.txt | grep -q zlib; cat; update nope; echo never";

        Launch.Outcome remote = client.runWithInput("typed\n", "client", "-c", commands);

        assertThat(remote)
                .isEqualTo(
                        new Launch.Outcome(1, "é\n模型\ntrue\ntyped\n", "there is no bundle 'nope'; lb -s lists them\n"))
                .isEqualTo(new Launch(work).runWithInput("typed\n", "-c", commands));
    }

    @Test
    void clientsWorkAtOnceAndOneThatVanishesOrTalksNonsenseHarmsNothing() throws Exception {
        Path shortPath = Files.createSymbolicLink(folder.resolve("s"), state).resolve("socket");
        try (Running looping = Running.start(client, "client", "-c", "n = mine; while { true } { echo $n }");
                Running shell = Running.start(client, "client");
                SocketChannel stranger = SocketChannel.open(UnixDomainSocketAddress.of(shortPath))) {
            looping.output().await("mine\nmine\n");
            shell.output().type("echo \"<$n>\"; backend:reload java-checksum\n").await("<>");
            stranger.write(ByteBuffer.wrap("GET / HTTP/1.0\r\n\r\n".getBytes(StandardCharsets.UTF_8), 0, 5));
            assertThat(stranger.read(ByteBuffer.allocate(1))).isEqualTo(-1);

            looping.close();

            shell.output().type("each [a b] {\n echo $it$it\n}\nexit\n").await("aa\nbb\n");
            assertThat(shell.process().waitFor()).isZero();
        }
        server.output().await("INFO: java-checksum 1.0.0 serves as generation 2");
        assertThat(ask("echo alive").out()).isEqualTo("alive\n");
    }

    @Test
    void onlyItsOwnerReachesTheSocketAndNoOtherProcessGetsTheFolder() throws Exception {
        ask("backend:prefer --json zlib").json();
        String choices = Files.readString(state.resolve("choices.properties"));

        for (Launch.Outcome second : List.of(client.run("server"), client.run("-c", "backend:disable zlib"))) {
            assertThat(second.status()).isEqualTo(1);
            assertThat(second.err())
                    .contains(
                            "running Backplane server (process "
                                    + server.process().pid(),
                            "backplane client");
        }

        assertThat(state.resolve("choices.properties")).hasContent(choices);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(state.resolve("socket"))))
                .isEqualTo("rw-------");
    }

    @Test
    void aClientLeavesOutItsServersJvmOptions() throws Exception {
        Launch probe = new Launch(work)
                .with("JAVA_TOOL_OPTIONS", "-javaagent:/nowhere.jar")
                .with(
                        "JAVA_OPTS",
                        "-Xms1000t -Dbackplane.state=" + Files.createSymbolicLink(folder.resolve("t"), state));

        assertThat(probe.run("client", "-c", "echo asked")).isEqualTo(new Launch.Outcome(0, "asked\n", ""));
    }
}
