package io.fastqueue.spring.listener.internal;

import java.util.Arrays;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;

/**
 * Checks a listener against Spring Modulith's event publication registry. That completes a publication when the method
 * returns, and knows it by the identity of the method's argument. So the method must get the very event that was published.
 */
public final class Modulith {

    private static final String ADVISOR = "org.springframework.modulith.events.support.CompletionRegisteringAdvisor";
    private static final String TRIGGER = "spring.modulith.events.registry-trigger-annotation";

    private Modulith() {}

    /** Fails the start-up if the registry tracks a listener that gets batches or copies of its events. */
    public static void requireUntracked(ListenerMethod listener, Environment environment) {
        String trigger = environment.getProperty(TRIGGER, "");
        boolean triggers =
                trigger.isBlank() || MergedAnnotations.from(listener.method()).isPresent(trigger);
        if (triggers
                && listener.bean() instanceof Advised proxy
                && Arrays.stream(proxy.getAdvisors())
                        .anyMatch(advisor -> advisor.getClass().getName().equals(ADVISOR)
                                && ((PointcutAdvisor) advisor)
                                        .getPointcut()
                                        .getMethodMatcher()
                                        .matches(listener.method(), listener.beanClass()))) {
            throw listener.invalid(
                    "Spring Modulith's registry would never complete the method's publications, because it gets a batch"
                            + " or a copy in place of the event.",
                    "Let it take one event from a queue in memory, which the registry makes durable. Or set " + TRIGGER
                            + " to org.springframework.modulith.events.ApplicationModuleListener, so that the registry"
                            + " leaves this listener to its queue.");
        }
    }
}
