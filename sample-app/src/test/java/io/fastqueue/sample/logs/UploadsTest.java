package io.fastqueue.sample.logs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UploadsTest {

    private static final String FAILURE = "Jan  2 03:04:05 web-1 sshd[8]: Failed password for x from 192.0.2.1 port 4";

    private final Uploads uploads = new Uploads();

    @Test
    void aLineThatIsDeliveredTwiceCountsOnce() {
        Upload upload = uploads.begin(null);

        for (int number : new int[] {2, 1, 2}) {
            uploads.count(SyslogParser.parse(new Line(upload.id(), number, FAILURE)));
        }

        assertThat(upload.report().figures().failedLogins()).isEqualTo(2);
        assertThat(uploads.summary().figures().failedLogins()).isEqualTo(2);
    }

    @Test
    void oldUploadsAreForgottenButNotWhileTheyAreReceivedNorThatTheyWereIncomplete() {
        Upload slow = uploads.begin("slow");
        uploads.count(SyslogParser.parse(new Line("before-the-restart", 7, FAILURE)));

        for (int i = 0; i < 2 * Uploads.KEPT; i++) {
            uploads.begin(null).end(null);
        }
        slow.end(null);

        assertThat(uploads.latest()).hasSize(Uploads.KEPT).contains(slow);
        assertThat(uploads.find("before-the-restart")).isEmpty();
        assertThat(uploads.summary().incompleteFiles()).isOne();
    }

    @Test
    void uploadsThatWaitForThePipelineAreKeptUntilTheyAreCounted() {
        List<Upload> waiting = acceptOneLineEach(2 * Uploads.KEPT);

        waiting.forEach(upload -> uploads.count(SyslogParser.parse(new Line(upload.id(), 1, FAILURE))));

        assertThat(waiting).extracting(Upload::state).containsOnly(Upload.State.DONE);
        assertThat(uploads.summary().incompleteFiles()).isZero();
    }

    @Test
    void uploadsWhoseLinesNeverComeAreBounded() {
        acceptOneLineEach(Uploads.MAX_UNFINISHED + 5);

        assertThat(uploads.latest()).hasSize(Uploads.MAX_UNFINISHED);
        assertThat(uploads.summary().incompleteFiles()).isEqualTo(Uploads.MAX_UNFINISHED + 5);
    }

    private List<Upload> acceptOneLineEach(int count) {
        return Stream.generate(() -> {
                    Upload upload = uploads.begin(null);
                    upload.accept(List.of(new LogReader.Text(FAILURE, false)));
                    upload.end(null);
                    return upload;
                })
                .limit(count)
                .toList();
    }
}
