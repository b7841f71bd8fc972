package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import io.fastqueue.spring.service.OrderDatabase.Row;
import io.fastqueue.spring.service.OrderDatabase.Rows;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FlushModeType;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;

/** A queued transactional listener sees an entity as the commit wrote it. */
class EntityEventTest {

    public record Changed(Row row) {}

    static class Indexer extends Recorder {
        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        void lastWord(Changed event) {
            event.row().note = "final";
        }

        @QueueListener("mail")
        @TransactionalEventListener(condition = "#event.row().version > 0")
        void index(Changed event) {
            seen().add(event.row().note + " " + event.row().version);
        }
    }

    @ParameterizedTest
    @CsvSource({"cqueue, true, AUTO", "disk, true, AUTO", "disk, true, COMMIT", "disk, false, AUTO"})
    void theConditionAndTheCopyHaveTheFlushedState(
            String implementation, boolean managerIsBean, FlushModeType mode, @TempDir Path directory) {
        mailWith("implementation=" + implementation, "type=" + Changed.class.getName())
                .withPropertyValues("fastqueue.defaults.disk.directory=" + directory)
                .withUserConfiguration(OrderDatabase.Jpa.class)
                .withBean(Indexer.class)
                .run(context -> {
                    EntityManagerFactory factory = context.getBean(EntityManagerFactory.class);
                    TransactionTemplate transactions = new TransactionTemplate(
                            managerIsBean
                                    ? context.getBean(JpaTransactionManager.class)
                                    : new JpaTransactionManager(factory));
                    transactions.executeWithoutResult(
                            status -> context.getBean(Rows.class).insert(1));

                    transactions.executeWithoutResult(status -> {
                        EntityManager entities = EntityManagerFactoryUtils.getTransactionalEntityManager(factory);
                        entities.setFlushMode(mode);
                        Row row = entities.find(Row.class, 1);
                        row.note = "draft";
                        context.publishEvent(new Changed(row));
                    });

                    assertThat(handled(context)).containsExactly("final 1");
                });
    }
}
