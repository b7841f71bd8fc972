package io.fastqueue.spring.autoconfigure;

import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.QueueListener;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;

/**
 * The webhook service that {@link TenantCases} kills and redeploys. It pushes in rounds, each with a hook for every healthy
 * tenant, and prints a line for each hook that it accepts or delivers. It leaves its last round unfinished, unless it is mended.
 */
@ImportAutoConfiguration(FastqueueAutoConfiguration.class)
final class TenantsApplication {
    static final String DONE = "#done";
    static final int ROUNDS = 5;
    static final List<String> HEALTHY =
            IntStream.range(0, 197).mapToObj(number -> "healthy-" + number).toList();

    record Hook(String tenant, int run, int number, long pushedAt) {}

    private final Map<String, Integer> pushed = new HashMap<>();
    private final Semaphore healthyDeliveries = new Semaphore(0);
    private final IQueue<Hook> hooks;
    private final int run;

    /** One of absent, troubled and mended: what the dead, the slow and the loud tenant are. */
    private final String three;

    TenantsApplication(IQueue<Hook> hooks, Environment environment) {
        this.hooks = hooks;
        this.run = environment.getRequiredProperty("run", Integer.class);
        this.three = environment.getRequiredProperty("three");
    }

    public static void main(String[] arguments) throws Exception {
        ApplicationContext context = new SpringApplicationBuilder(TenantsApplication.class)
                .web(WebApplicationType.NONE)
                .run(arguments);
        context.getBean(TenantsApplication.class).work();
        System.out.println(DONE);
        int unused = System.in.read(); // which ends with the tests' process
    }

    @QueueListener("hooks")
    void send(Hook hook) throws IOException, InterruptedException {
        long waited = System.nanoTime() - hook.pushedAt;
        if (three.equals("troubled") && hook.tenant.equals("dead")) {
            throw new IOException("Connection refused");
        } else if (three.equals("troubled") && hook.tenant.equals("slow")) {
            Thread.sleep(3000);
        }
        print("delivered", hook);
        if (hook.run == run && hook.tenant.startsWith("healthy")) {
            if (hook.number > 0) { // the first round also waits for the start
                System.out.println("#waited " + waited);
            }
            healthyDeliveries.release();
        }
    }

    private void work() throws InterruptedException {
        if (three.equals("mended")) {
            await().forever().until(hooks::isEmpty);
            return;
        }
        push("dead", hooks.capacity());
        for (int round = 0; round <= ROUNDS; round++) {
            push("dead", 1);
            push("slow", 1);
            push("loud", 100);
            HEALTHY.forEach(tenant -> push(tenant, 1));
            healthyDeliveries.acquire(round < ROUNDS ? HEALTHY.size() : 0);
        }
    }

    private void push(String tenant, int count) {
        boolean healthy = tenant.startsWith("healthy");
        for (int i = 0; i < count && (healthy || three.equals("troubled")); i++) {
            Hook hook = new Hook(tenant, run, pushed.merge(tenant, 1, Integer::sum) - 1, System.nanoTime());
            if (!hooks.push(hook)) {
                print("refused", hook);
                Assert.state(!healthy, "A healthy tenant was refused");
                return;
            }
            print("accepted", hook);
        }
    }

    private static void print(String what, Hook hook) {
        System.out.println("#" + what + " " + hook.tenant + " " + (hook.run * 1_000_000 + hook.number) + " .");
    }
}
