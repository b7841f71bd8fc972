package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.QueueConfigurationException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Prints a {@link QueueConfigurationException} as Boot's start-up report instead of a stack trace. */
final class QueueConfigurationFailureAnalyzer extends AbstractFailureAnalyzer<QueueConfigurationException> {

    @Override
    protected FailureAnalysis analyze(Throwable failure, QueueConfigurationException cause) {
        return new FailureAnalysis(cause.description(), cause.action(), cause);
    }
}
