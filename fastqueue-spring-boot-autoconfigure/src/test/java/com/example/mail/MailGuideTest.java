package com.example.mail;

import static com.example.Instance.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.Guide;
import com.example.Instance;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class MailGuideTest {

    @Test
    void anotherInstanceSendsTheMailOfACommitAndNoneOfARollback(@TempDir Path folder, CapturedOutput log)
            throws Exception {
        Guide guide = new Guide("mail.md", MailApplication.class, folder);

        try (Instance first = guide.start("fastqueue.queues.mail.listener.auto-startup=false")) {
            assertThat(first.curl("/orders").statusCode()).isEqualTo(200);
            assertThat(first.curl("/orders").statusCode()).isEqualTo(500);

            try (Instance second = guide.start()) {
                await().untilAsserted(() -> assertThat(log).contains("Sent: We have your order 1"));
                second.awaitIdle();

                assertThat(log.getOut()).containsOnlyOnce("Sent: ");
                assertThat(second.curl("/actuator/fastqueue/mail/dead-letters").body())
                        .contains("\"total\":0");
                assertThat(second.curl("/actuator/fastqueue/mail").body()).contains("\"replayed\":0");
            }
        }
    }
}
