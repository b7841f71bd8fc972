package io.fastqueue.sample.logs;

import io.fastqueue.IQueue;
import io.fastqueue.limit.RateLimiter;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Makes up log lines, so that the live page has something to show. Its addresses are reserved for documentation. */
@Component
class Generator {

    private final IQueue<Line> lines;
    private final Uploads uploads;
    private final RateLimiter pace;

    Generator(IQueue<Line> lines, Uploads uploads, @Value("${sample.generator.rate}") double rate) {
        this.lines = lines;
        this.uploads = uploads;
        this.pace = new RateLimiter(rate, 0);
    }

    @Scheduled(fixedDelay = 50)
    void generate() {
        if (pace.rate() == 0 || uploads.isReceiving()) { // a large file needs all of the queue
            return;
        }
        long due = pace.tryAcquireUpTo(lines.capacity());
        lines.tryPushBulk(Stream.generate(Generator::line).limit(due).toList());
    }

    static Line line() {
        RandomGenerator random = ThreadLocalRandom.current();
        String source = "from 203.0.113." + random.nextInt(1, 2 + random.nextInt(254)) + " port "
                + random.nextInt(1024, 65_536) + " ssh2";
        String message = switch (random.nextInt(10)) {
            case 0 -> "sshd[812]: Failed password for root " + source;
            case 1, 2 -> "sshd[812]: Accepted publickey for deploy " + source;
            default -> "CRON[431]: pam_unix(cron:session): session closed for user root";
        };
        return Line.madeUp(Instant.now() + " web-1 " + message);
    }
}
