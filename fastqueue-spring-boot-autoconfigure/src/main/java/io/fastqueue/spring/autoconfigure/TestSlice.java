package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.properties.PropertyBinder;
import io.fastqueue.worker.Handler;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.ToLongFunction;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** What {@link AutoConfigureFastqueue} adds to a context, which has the application's properties but few of its beans. */
final class TestSlice {

    private static final String BEAN_NAME = "fastqueueTestSlice";

    private TestSlice() {}

    static boolean isActive(BeanFactory beans) {
        return beans.containsBean(BEAN_NAME);
    }

    /** Stands in for the missing beans that keys name. It has no order, and so runs after a test's mocks are defined. */
    @Bean(BEAN_NAME)
    static BeanFactoryPostProcessor standIns(Environment environment) {
        return factory -> {
            DefaultListableBeanFactory beans = (DefaultListableBeanFactory) factory;
            PropertyBinder keys = new PropertyBinder(environment);
            ToLongFunction<Object> noSize = element -> 0;
            keys.valuesOf("sizer").forEach(name -> standIn(beans, name, ToLongFunction.class, noSize));
            keys.valuesOf("recoverer").forEach(name -> standIn(beans, name, Handler.class, refusing(name)));
            keys.valuesOf("thread-factory")
                    .forEach(name -> standIn(beans, name, ThreadFactory.class, Executors.defaultThreadFactory()));
        };
    }

    /** What a recoverer refuses stays a dead letter, where a test can see it. */
    private static Handler<Object> refusing(String name) {
        return letter -> {
            throw new IllegalStateException("The test has no recoverer bean named '" + name + "'");
        };
    }

    private static <T> void standIn(DefaultListableBeanFactory beans, String name, Class<T> type, T standIn) {
        if (!beans.containsBean(name)) {
            RootBeanDefinition definition = new RootBeanDefinition(type, () -> standIn);
            definition.setAutowireCandidate(false);
            beans.registerBeanDefinition(name, definition);
        }
    }
}
