package io.fastqueue.broker;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import kafka.Kafka;
import kafka.tools.StorageTool;
import org.slf4j.LoggerFactory;

/** Runs a KRaft node, by default a whole cluster, on 127.0.0.1, until it or the process that started it is ended. */
public final class BrokerMain {

    private static final String CLUSTER_ID = "ZmFzdHF1ZXVlLWxvY2FsLg";
    private static final String SETTINGS = """
            process.roles=broker,controller
            node.id=1
            log.dirs=%s
            listeners=PLAINTEXT://127.0.0.1:%2$s,CONTROLLER://127.0.0.1:%3$s
            advertised.listeners=PLAINTEXT://127.0.0.1:%2$s
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@127.0.0.1:%3$s
            num.partitions=4
            offsets.topic.num.partitions=1
            offsets.topic.replication.factor=1
            transaction.state.log.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            group.initial.rebalance.delay.ms=0
            broker.heartbeat.interval.ms=500
            broker.session.timeout.ms=5000
            log.cleaner.dedupe.buffer.size=2097152
            """;

    private BrokerMain() {}

    /** Takes the data directory, the port for clients, the controller's port, and any {@code key=value} to override. */
    public static void main(String[] arguments) throws IOException {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
        ProcessHandle.current()
                .parent()
                .orElseThrow()
                .onExit()
                .thenRun(() -> Runtime.getRuntime().halt(0))
                .isDone();

        Path directory = Files.createDirectories(Path.of(arguments[0]).toAbsolutePath());
        String data = directory.resolve("data").toString().replace('\\', '/');
        String overrides = String.join("\n", Arrays.copyOfRange(arguments, 3, arguments.length));
        String text = SETTINGS.formatted(data, arguments[1], arguments[2]) + overrides;
        String settings =
                Files.writeString(directory.resolve("server.properties"), text).toString();
        StorageTool.execute(
                new String[] {"format", "--ignore-formatted", "--cluster-id", CLUSTER_ID, "--config", settings},
                System.out);
        System.out.println("Starting Kafka on 127.0.0.1:" + arguments[1] + ", with its data in " + directory);
        Kafka.main(new String[] {settings});
    }
}
