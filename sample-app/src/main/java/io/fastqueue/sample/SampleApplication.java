package io.fastqueue.sample;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.EnableScheduling;

/** Finds failed SSH logins in syslog files. Start reading at {@code logs.LogPipeline} and {@code application.yml}. */
@SpringBootApplication
@EnableScheduling
public class SampleApplication {

    private static final Logger log = LoggerFactory.getLogger(SampleApplication.class);

    public static void main(String[] args) {
        SpringApplication.run(SampleApplication.class, args);
    }

    @EventListener
    void printUrls(ApplicationReadyEvent ready) {
        String home = ready.getApplicationContext()
                .getEnvironment()
                .resolvePlaceholders("http://${server.address}:${local.server.port}");
        log.info("Home page:           {}/", home);
        log.info("Send a log file:     curl --data-binary @/var/log/auth.log {}/events", home);
        log.info("Queues and pipeline: {}/actuator/fastqueue", home);
    }
}
