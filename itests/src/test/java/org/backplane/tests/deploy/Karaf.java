package org.backplane.tests.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.channel.ChannelExec;
import org.apache.sshd.client.channel.ChannelShell;
import org.apache.sshd.client.channel.ClientChannelEvent;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.client.keyverifier.AcceptAllServerKeyVerifier;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.backplane.tests.support.Dialogue;
import org.backplane.tests.support.Launch;

/** Stock Karaf as a child process, with two users, no remote repository, and every port on the loopback interface. */
final class Karaf implements AutoCloseable {
    record Outcome(int status, String text) {}

    private static final String HOST = "127.0.0.1";
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    /** Below the range from which the kernel hands ports to others while Karaf is starting. */
    private static final int FIRST_PORT = 20_000;

    private static final int PORTS = 10_000;

    private final Path home;
    private final String password = UUID.randomUUID().toString();
    private final int port =
            freePort(FIRST_PORT + (int) (ProcessHandle.current().pid() * 3 % PORTS));
    private final int jmxPort = freePort(port + 1);
    private final SshClient client = SshClient.setUpDefaultClient();
    private final Launch launch;
    private Process process;
    private Dialogue console;

    /** Unpacks it. Its scripts get the environment of the launch. */
    Karaf(Path folder, Launch launch) throws Exception {
        home = Built.unpack(Built.file("itests/target/containers/apache-karaf.tar.gz"), folder);
        set("users.properties", "admin", password + ",admin,manager,viewer,ssh", "viewer", password + ",viewer,ssh");
        set("org.apache.karaf.shell.cfg", "sshHost", HOST, "sshPort", port);
        set("org.apache.karaf.management.cfg", "rmiRegistryPort", jmxPort, "rmiServerPort", freePort(jmxPort + 1));
        set("org.ops4j.pax.url.mvn.cfg", "org.ops4j.pax.url.mvn.repositories", "");
        set("custom.properties", "karaf.shutdown.port", -1);
        set("custom.properties", "backplane.swap.grace", "90s", "backplane.probe.timeout", "90s");
        this.launch = launch;
        client.setServerKeyVerifier(AcceptAllServerKeyVerifier.INSTANCE);
        client.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
        client.setKeyIdentityProvider(KeyIdentityProvider.EMPTY_KEYS_PROVIDER);
        client.start();
    }

    /** Runs {@code bin/karaf}, and waits for the end of its boot features. */
    void start(String... jvmOptions) throws Exception {
        ProcessBuilder builder = script("karaf");
        builder.environment().merge("EXTRA_JAVA_OPTS", " " + String.join(" ", jvmOptions), String::concat);
        process = builder.start();
        console = new Dialogue(process.getOutputStream(), process.getInputStream());
        await("the end of its boot features", () -> log().contains("| Done."));
    }

    private ProcessBuilder script(String name, String... arguments) {
        List<String> command = new ArrayList<>(List.of(home + "/bin/" + name));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = launch.builder(command).redirectErrorStream(true);
        Map<String, String> environment = builder.environment();
        environment.remove("JAVA_OPTS"); // It would replace Karaf's own options.
        environment.put("LC_ALL", "C.UTF-8");
        environment.put("KARAF_EXEC", "exec");
        environment.put("EXTRA_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Duser.home=" + environment.get("HOME"));
        return builder;
    }

    /** Returns the local console. */
    Dialogue console() {
        return console;
    }

    /** Runs commands with Karaf's own {@code bin/client}. */
    Outcome runWithItsClient(String user, String commands) throws Exception {
        Process child = script("client", "-h", HOST, "-a", Integer.toString(port), "-u", user, "-p", password, "-b")
                .start();
        try {
            try (OutputStream in = child.getOutputStream()) {
                in.write(commands.getBytes(UTF_8));
            }
            String text = new String(child.getInputStream().readAllBytes(), UTF_8);
            return new Outcome(child.waitFor(), text);
        } finally {
            child.destroyForcibly();
        }
    }

    @SuppressWarnings("BanJNDI") // The address is that of the test's own Karaf.
    JMXConnector jmx(String user) throws IOException {
        return JMXConnectorFactory.connect(
                new JMXServiceURL("service:jmx:rmi:///jndi/rmi://" + HOST + ":" + jmxPort + "/karaf-root"),
                Map.of(JMXConnector.CREDENTIALS, new String[] {user, password}));
    }

    private static int freePort(int from) throws IOException {
        for (int port = from; ; port++) {
            try (ServerSocket _ = new ServerSocket(port, 0, InetAddress.getLoopbackAddress())) {
                return port;
            } catch (BindException _) {
                // It is taken.
            }
        }
    }

    private void set(String file, Object... keysAndValues) throws IOException {
        Path path = home.resolve("etc").resolve(file);
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(path)) {
            properties.load(in);
        }
        for (int i = 0; i < keysAndValues.length; i += 2) {
            properties.put(keysAndValues[i], keysAndValues[i + 1].toString());
        }
        try (OutputStream out = Files.newOutputStream(path)) {
            properties.store(out, null);
        }
    }

    /** Returns the password of both users. */
    String password() {
        return password;
    }

    Path home() {
        return home;
    }

    String log() throws IOException {
        Path log = home.resolve("data/log/karaf.log");
        return Files.exists(log) ? new String(Files.readAllBytes(log), UTF_8) : "";
    }

    /** Karaf tells nobody outside when it is ready, or has read a file, so this asks until it is so. */
    void await(String what, Callable<Boolean> state) throws Exception {
        long start = System.nanoTime();
        while (!state.call()) {
            if (!process.isAlive() || System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new AssertionError("Karaf did not get to " + what + ":\n" + log());
            }
            Thread.sleep(100);
        }
    }

    /** Karaf closes a session after its first command. */
    private ClientSession session(String user) throws Exception {
        List<ClientSession> opened = new ArrayList<>();
        await("a login", () -> logIn(user).map(opened::add).isPresent());
        return opened.getFirst();
    }

    private Optional<ClientSession> logIn(String user) throws IOException {
        ClientSession session = null;
        try {
            session = client.connect(user, HOST, port).verify(PATIENCE).getSession();
            session.addPasswordIdentity(password);
            session.auth().verify(PATIENCE);
            return Optional.of(session);
        } catch (IOException notYet) {
            if (session != null) {
                session.close();
            }
            return Optional.empty();
        }
    }

    Outcome run(String user, String commands) throws Exception {
        try (ClientSession session = session(user);
                ChannelExec channel = session.createExecChannel(commands)) {
            ByteArrayOutputStream output = new ByteArrayOutputStream();
            channel.setOut(output);
            channel.setErr(output);
            channel.open().verify(PATIENCE);
            channel.waitFor(Set.of(ClientChannelEvent.CLOSED), PATIENCE);
            return new Outcome(requireNonNullElse(channel.getExitStatus(), -1), output.toString(UTF_8));
        }
    }

    /** Runs commands that must succeed. */
    String admin(String commands) throws Exception {
        Outcome outcome = run("admin", commands);
        assertThat(outcome.status()).as("%s: %s", commands, outcome.text()).isZero();
        return outcome.text();
    }

    /** Opens a shell on a terminal. */
    Dialogue terminal(String user) throws Exception {
        ChannelShell channel = session(user).createShellChannel();
        channel.setPtyColumns(200);
        channel.open().verify(PATIENCE);
        return new Dialogue(channel.getInvertedIn(), channel.getInvertedOut());
    }

    @Override
    public void close() throws InterruptedException {
        client.stop();
        if (process != null) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().waitFor();
        }
    }
}
