package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.Contexts.Audit;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.listener.QueueListener;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.mockito.AdditionalAnswers;
import org.mockito.Mockito;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.OverridingClassLoader;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** Which methods can be listeners, and how they are called. */
class ListenerMethodTest {

    static class Recorder {
        final List<Object> seen = new CopyOnWriteArrayList<>();

        public List<Object> seen() {
            return seen;
        }
    }

    static class Misspelled {
        @QueueListener("odrers")
        void ship(Order order) {}
    }

    static class NoParameter {
        @QueueListener("orders")
        void ship() {}
    }

    static class TwoParameters {
        @QueueListener("orders")
        void ship(Order order, String address) {}
    }

    static class Static {
        @QueueListener("orders")
        static void ship(Order order) {}
    }

    static class Deferred {
        @QueueListener("orders")
        Future<Order> ship(Order order) {
            return CompletableFuture.completedFuture(order);
        }
    }

    static class Asynchronous {
        @Async
        @QueueListener("orders")
        void ship(Order order) {}
    }

    static class WrongType {
        @QueueListener("orders")
        void ship(Audit audit) {}
    }

    static class WrongBatch {
        @QueueListener("orders")
        void ship(List<Audit> audits) {}
    }

    static class Twice {
        @QueueListener("orders")
        void ship(Order order) {}

        @QueueListener("orders")
        void bill(Order order) {}
    }

    static class Final {
        @Transactional
        @QueueListener("orders")
        final void ship(Order order) {}
    }

    static class NotInInterface implements Runnable {
        @Transactional
        @QueueListener("orders")
        public void ship(Order order) {}

        @Override
        public void run() {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(Misspelled.class, "no queue named 'odrers'"),
                arguments(NoParameter.class, "one parameter"),
                arguments(TwoParameters.class, "one parameter"),
                arguments(Static.class, "instance method"),
                arguments(Deferred.class, "returns a java.util.concurrent.Future"),
                arguments(Asynchronous.class, "Remove @Async"),
                arguments(WrongType.class, "holds " + Contexts.ORDER + ", but the method takes " + Contexts.AUDIT),
                arguments(WrongBatch.class, "takes java.util.List<" + Contexts.AUDIT),
                arguments(Twice.class, "Twice.bill"),
                arguments(Final.class, "not final"),
                arguments(NotInInterface.class, "only the methods of its interfaces"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeStopsTheStartWithTheMethodsName(Class<?> bean, String advice) {
        assertThat(failure(transactional("fastqueue.queues.orders.type=" + Contexts.ORDER)
                        .withBean("bean", bean)))
                .contains(bean.getName() + ".ship", advice);
    }

    @Test
    void aUsersOwnQueueIsConsumed() {
        IQueue<?> decorator = Mockito.mock(IQueue.class, AdditionalAnswers.delegatesTo(new CQueue<>(8192)));
        List<Object> seen = new CopyOnWriteArrayList<>();

        listening(seen::add)
                .withBean("orders", IQueue.class, () -> decorator)
                .run(context -> deliver(context, "orders", 1, 2, 3));

        assertThat(seen).containsExactly(1, 2, 3);
    }

    static class Base<T> extends Recorder {
        @QueueListener("orders")
        void on(T element) {
            seen.add(element);
        }
    }

    static class Inherited extends Base<Integer> {}

    static class InheritedBatch extends Base<List<? extends Number>> {}

    static class AnyCollection extends Base<Collection<Integer>> {}

    static class Lists extends Base<List<List<Integer>>> {}

    static class Primitive extends Recorder {
        @QueueListener("orders")
        void on(int element) {
            seen.add(element);
        }
    }

    static Stream<Arguments> signatures() {
        List<Integer> list = List.of(7);
        return Stream.of(
                arguments(Inherited.class, "java.lang.Integer", 7, 7),
                arguments(Primitive.class, "int", 7, 7),
                arguments(InheritedBatch.class, "java.lang.Integer", 7, list),
                arguments(AnyCollection.class, "", 7, list),
                arguments(AnyCollection.class, "java.util.List", list, list),
                arguments(InheritedBatch.class, "java.util.List", list, list),
                arguments(Lists.class, "java.util.List", list, List.of(list)),
                arguments(Lists.class, "", list, List.of(list)));
    }

    @ParameterizedTest
    @MethodSource("signatures")
    void aListIsABatchUnlessTheElementsAreSuchLists(
            Class<? extends Recorder> bean, String type, Object pushed, Object received) {
        runner("fastqueue.queues.orders.type=" + type).withBean(bean).run(context -> {
            deliver(context, "orders", pushed);
            assertThat(context.getBean(bean).seen).containsExactly(received);
        });
    }

    @Configuration(proxyBeanMethods = false)
    static class QueueOfLists {
        @Bean
        IQueue<List<String>> orders() {
            return new CQueue<>(8192);
        }
    }

    @Test
    void aUsersOwnQueueIsCheckedByItsGenericType() {
        assertThat(failure(runner().withUserConfiguration(QueueOfLists.class).withBean(Lists.class)))
                .contains("holds java.util.List<java.lang.String>", "Lists.on");
    }

    static class Transactions extends AbstractPlatformTransactionManager {
        private static final long serialVersionUID = 1L;
        final List<String> ends = new CopyOnWriteArrayList<>();

        @Override
        protected Object doGetTransaction() {
            return this;
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            ends.add("commit");
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {
            ends.add("rollback");
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableTransactionManagement
    static class Proxies {}

    private static ApplicationContextRunner transactional(String queue) {
        return runner(queue).withUserConfiguration(Proxies.class).withBean(Transactions.class);
    }

    static class Subclassed {
        @Transactional(rollbackFor = IOException.class)
        @QueueListener("orders")
        void handle(Integer order) throws IOException {
            if (order == 2) {
                throw new IOException();
            }
        }
    }

    interface Port<T> {
        void handle(T element) throws IOException;
    }

    static class BehindInterface implements Port<Integer> {
        @Override
        @Transactional(rollbackFor = IOException.class)
        @QueueListener("orders")
        public void handle(Integer order) throws IOException {
            new Subclassed().handle(order);
        }
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void callsGoThroughTheProxy(boolean jdk, boolean lazy) {
        Class<?> bean = jdk ? BehindInterface.class : Subclassed.class;
        transactional("fastqueue.queues.orders=")
                .withBean("bean", bean)
                .withInitializer(context -> context.addBeanFactoryPostProcessor(
                        beans -> beans.getBeanDefinition("bean").setLazyInit(lazy)))
                .run(context -> {
                    deliver(context, "orders", 1, 2, 3);
                    assertThat(AopUtils.isJdkDynamicProxy(context.getBean("bean")))
                            .isEqualTo(jdk);
                    assertThat(context.getBean(Transactions.class).ends)
                            .containsExactly("commit", "rollback", "commit");
                    assertThat(firstError(context)).isExactlyInstanceOf(IOException.class);
                });
    }

    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    @Configuration(proxyBeanMethods = false)
    static class Scoped extends Subclassed {}

    @Configuration(proxyBeanMethods = false)
    @Import(Scoped.class)
    static class ScopedBeans {}

    @Test
    void aScopedBeanIsOneListener() {
        runner("fastqueue.queues.orders=")
                .withUserConfiguration(ScopedBeans.class)
                .run(context -> {
                    deliver(context, "orders", 1);
                    assertThat(listeners(context).of("orders").stats().handled())
                            .isOne();
                });
    }

    @Test
    void aClassOfAnotherLoaderIsCalledWithoutReflection() throws Exception {
        ClassLoader restart = new OverridingClassLoader(getClass().getClassLoader()) {
            @Override
            protected boolean isEligibleForOverriding(String name) {
                return name.startsWith(ListenerMethodTest.class.getName());
            }
        };
        runner("fastqueue.queues.orders=")
                .withBean(restart.loadClass(Subclassed.class.getName()))
                .run(context -> {
                    deliver(context, "orders", 2);
                    assertThat(firstError(context))
                            .isExactlyInstanceOf(IOException.class)
                            .satisfies(error -> assertThat(error.getStackTrace())
                                    .noneMatch(frame -> frame.getClassName().contains(".reflect.")));
                });
    }

    private static Throwable firstError(ApplicationContext context) {
        return listeners(context).of("orders").deadLetters().list().get(0).error();
    }

    record Payment(int account, int number) {}

    static class Ledger {
        final List<Payment> booked = new CopyOnWriteArrayList<>();
        final CountDownLatch otherAccountDone = new CountDownLatch(1);
        final AtomicBoolean failed = new AtomicBoolean();

        @QueueListener(value = "orders", key = "account")
        void book(Payment payment) throws Exception {
            if (payment.equals(new Payment(1, 1)) && !failed.getAndSet(true)) {
                otherAccountDone.await();
                throw new IOException();
            }
            booked.add(payment);
            if (payment.equals(new Payment(2, 2))) {
                otherAccountDone.countDown();
            }
        }
    }

    @Test
    void aKeyKeepsItsOrderThroughARetryWhileOthersPass() {
        runner(
                        "fastqueue.queues.orders.listener.concurrency=4",
                        "fastqueue.queues.orders.listener.retry.max-attempts=2")
                .withBean(Ledger.class)
                .run(context -> {
                    deliver(
                            context,
                            "orders",
                            new Payment(1, 1),
                            new Payment(1, 2),
                            new Payment(2, 1),
                            new Payment(2, 2));
                    assertThat(context.getBean(Ledger.class).booked)
                            .containsExactly(
                                    new Payment(2, 1), new Payment(2, 2), new Payment(1, 1), new Payment(1, 2));
                });
    }

    static class BadKey {
        @QueueListener(value = "orders", key = "acount")
        void book(List<Payment> payments) {}
    }

    @Test
    void aBadKeyStopsTheStart() {
        assertThat(failure(runner("fastqueue.queues.orders=").withBean(BadKey.class)))
                .contains("BadKey.book", "Payment has no public property 'acount'");
    }
}
