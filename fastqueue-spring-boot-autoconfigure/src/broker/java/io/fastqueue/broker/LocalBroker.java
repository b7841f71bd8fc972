package io.fastqueue.broker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.springframework.util.FileSystemUtils;

/** A real Kafka broker in a process of its own, started from this JVM's class path, with its data in a temporary folder. */
public final class LocalBroker implements AutoCloseable {

    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    /** Users may do only what an ACL allows. Clients of the plain port are anonymous, and may do anything. */
    private static final String ACLS = """
            authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            super.users=User:ANONYMOUS
            """;

    private static final String SASL = """
            listeners=PLAINTEXT://127.0.0.1:%1$s,CONTROLLER://127.0.0.1:%2$s,SASL_PLAINTEXT://127.0.0.1:%3$s
            advertised.listeners=PLAINTEXT://127.0.0.1:%1$s,SASL_PLAINTEXT://127.0.0.1:%3$s
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT
            sasl.enabled.mechanisms=SCRAM-SHA-256
            listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config=\
            org.apache.kafka.common.security.scram.ScramLoginModule required;
            listener.name.sasl_plaintext.scram-sha-256.connections.max.reauth.ms=3000
            """;

    private static final String SECOND = """
            process.roles=broker
            node.id=2
            listeners=PLAINTEXT://127.0.0.1:%s
            """;

    private final Path directory;
    private final int port;
    private final String[] jvmOptions;
    private final List<String> command = new ArrayList<>();
    private Process process;

    /** Starts a broker, and returns when it accepts connections. */
    public LocalBroker(String... jvmOptions) {
        this(freePorts(), jvmOptions);
    }

    private LocalBroker(int port, String[] jvmOptions) {
        this(port, port + 1, "", jvmOptions);
    }

    private LocalBroker(int port, int controllerPort, String overrides, String[] jvmOptions) {
        try {
            directory = Files.createTempDirectory("fastqueue-broker");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        this.port = port;
        this.jvmOptions = jvmOptions;
        command.addAll(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx512m"));
        command.addAll(List.of(jvmOptions));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), BrokerMain.class.getName()));
        command.addAll(List.of(directory.toString(), "" + port, "" + controllerPort));
        command.addAll(overrides.lines().toList());
        start();
    }

    /** Starts a broker that also has a {@link #saslAddress()}, whose users log in again every 3 s and are held to ACLs. */
    public static LocalBroker withSasl(String... jvmOptions) {
        int port = freePorts();
        return new LocalBroker(port, port + 1, ACLS + SASL.formatted(port, port + 1, port + 2), jvmOptions);
    }

    /** Starts broker 2 of this broker's cluster. It has no SASL port and is no controller, so the cluster works without it. */
    public LocalBroker startSecond() {
        int own = freePorts();
        return new LocalBroker(own, port + 1, SECOND.formatted(own), jvmOptions);
    }

    /**
     * Returns the first of three in a row. They lie below the ports that the system hands out, so that no connection takes
     * one while the broker is down.
     */
    @SuppressWarnings("try")
    private static int freePorts() {
        for (int attempt = 1; ; attempt++) {
            int first = ThreadLocalRandom.current().nextInt(20_000, 30_000);
            try (ServerSocket one = new ServerSocket(first, 1, LOOPBACK);
                    ServerSocket two = new ServerSocket(first + 1, 1, LOOPBACK);
                    ServerSocket three = new ServerSocket(first + 2, 1, LOOPBACK)) {
                return first;
            } catch (IOException taken) {
                if (attempt == 100) {
                    throw new UncheckedIOException(taken);
                }
            }
        }
    }

    /** Returns the value for {@code bootstrap.servers}. */
    public String address() {
        return "127.0.0.1:" + port;
    }

    /** Returns the address for SCRAM-SHA-256 over SASL_PLAINTEXT, of a broker {@link #withSasl}. */
    public String saslAddress() {
        return "127.0.0.1:" + (port + 2);
    }

    /** Starts the broker again, on the same port and data, unless it runs. */
    public void start() {
        if (process != null && process.isAlive()) {
            return;
        }
        Path log = directory.resolve("output");
        try {
            process = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            for (long start = System.nanoTime(); !isListening(); LockSupport.parkNanos(50_000_000)) {
                if (!process.isAlive() || System.nanoTime() - start > PATIENCE.toNanos()) {
                    kill();
                    throw new IOException("The broker did not start:\n" + Files.readString(log));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean isListening() {
        try (Socket socket = new Socket(LOOPBACK, port)) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }

    /** Ends the broker in good order, so that its cluster knows at once. */
    public void stop() {
        process.destroy();
        process.onExit().join();
    }

    /** Ends the broker without warning, as a crash does. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
        FileSystemUtils.deleteRecursively(directory.toFile());
    }
}
