package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.QueueConfigurationException;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.annotation.QualifierAnnotationAutowireCandidateResolver;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.config.DependencyDescriptor;
import org.springframework.beans.factory.support.AutowireCandidateResolver;
import org.springframework.context.annotation.ContextAnnotationAutowireCandidateResolver;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.task.AsyncTaskExecutor;

/**
 * Makes an injection point that names a queue get that queue or fail. Spring matches type before name, so it would
 * otherwise hand {@code IQueue<Audit> orders} whichever queue holds audits. One with an unknown name fails
 * where it would get one of several queues only because that has no type. One that names an executor bean gets that.
 *
 * <p>Everything else goes to the resolver that was there before. The superclass is only there because Spring replaces a
 * resolver of any other class when it is given a custom qualifier.
 */
final class QueueCandidateResolver extends ContextAnnotationAutowireCandidateResolver {

    private final AutowireCandidateResolver delegate;
    private final ListableBeanFactory beans;
    private final Set<String> executors;

    QueueCandidateResolver(AutowireCandidateResolver delegate, ListableBeanFactory beans, Set<String> executors) {
        this.executors = executors;
        this.delegate = delegate;
        this.beans = beans;
    }

    @Override
    public boolean isAutowireCandidate(BeanDefinitionHolder candidate, DependencyDescriptor descriptor) {
        String executor = executorNamedBy(descriptor);
        if (executor != null) { // it is no default candidate, so Spring would take any other
            return candidate.matchesName(executor);
        }
        String queue = queueNamedBy(descriptor);
        if (queue == null) {
            boolean fits = delegate.isAutowireCandidate(candidate, descriptor);
            if (fits && descriptor.fallbackMatchAllowed() && asksForOneQueue(descriptor) && !hasQualifier(descriptor)) {
                refuseGuess(descriptor);
            }
            return fits;
        }
        if (!candidate.matchesName(queue)) {
            return false;
        }
        // Only the fallback match lets a queue without a type be an IQueue<X>.
        if (delegate.isAutowireCandidate(candidate, descriptor.forFallbackMatch())) {
            return true;
        }
        throw new QueueConfigurationException(
                "The queue '" + queue + "' is an "
                        + candidate.getBeanDefinition().getResolvableType() + " and cannot be injected as an "
                        + descriptor.getResolvableType() + ".\n\n    Injection point: " + descriptor.getMember(),
                "Correct the element type. If another queue is meant, use its name for the parameter, field or @Qualifier.");
    }

    /** Among several queues, nothing says that the one without a type is meant. */
    private void refuseGuess(DependencyDescriptor descriptor) {
        List<String> queues = Stream.of(
                        BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, IQueue.class, true, false))
                .sorted()
                .toList();
        if (queues.size() > 1) {
            throw new QueueConfigurationException(
                    "There is no queue named '" + descriptor.getDependencyName() + "', and none whose type makes it an "
                            + descriptor.getResolvableType() + ".\n\n    Injection point: " + descriptor.getMember(),
                    "Name the parameter or field after one of " + queues
                            + ", use @Qualifier, or set the queue's type.");
        }
    }

    /** Returns the name of the executor bean that an injection point is named after, if it asks for an executor. */
    private @Nullable String executorNamedBy(DependencyDescriptor descriptor) {
        Class<?> wanted = descriptor.getDependencyType();
        if (!Executor.class.isAssignableFrom(wanted) || !wanted.isAssignableFrom(AsyncTaskExecutor.class)) {
            return null;
        }
        String name = hasQualifier(descriptor) ? null : descriptor.getDependencyName();
        return name != null && executors.contains(name) ? name : null;
    }

    private @Nullable String queueNamedBy(DependencyDescriptor descriptor) {
        if (!asksForOneQueue(descriptor)) {
            return null;
        }
        String name = hasQualifier(descriptor) ? getSuggestedName(descriptor) : descriptor.getDependencyName();
        Class<?> type = name != null && beans.containsBean(name) ? beans.getType(name, false) : null;
        return type != null && IQueue.class.isAssignableFrom(type) ? name : null;
    }

    /** Goes by the type as written, since the descriptor of a map or list of queues reports that of its elements. */
    private static boolean asksForOneQueue(DependencyDescriptor descriptor) {
        MethodParameter parameter = descriptor.getMethodParameter();
        ResolvableType written = ResolvableType.forType(
                parameter != null
                        ? parameter.getGenericParameterType()
                        : Objects.requireNonNull(descriptor.getField()).getGenericType());
        boolean wrapped =
                written.toClass() == Optional.class || ObjectFactory.class.isAssignableFrom(written.toClass());
        return IQueue.class.isAssignableFrom((wrapped ? written.getGeneric() : written).toClass());
    }

    @Override
    public void addQualifierType(Class<? extends Annotation> qualifierType) {
        if (delegate instanceof QualifierAnnotationAutowireCandidateResolver qualifiers) {
            qualifiers.addQualifierType(qualifierType);
        }
    }

    @Override
    public boolean isRequired(DependencyDescriptor descriptor) {
        return delegate.isRequired(descriptor);
    }

    @Override
    public boolean hasQualifier(DependencyDescriptor descriptor) {
        return delegate.hasQualifier(descriptor);
    }

    @Override
    public @Nullable String getSuggestedName(DependencyDescriptor descriptor) {
        return delegate.getSuggestedName(descriptor);
    }

    @Override
    public @Nullable Object getSuggestedValue(DependencyDescriptor descriptor) {
        return delegate.getSuggestedValue(descriptor);
    }

    @Override
    public @Nullable Object getLazyResolutionProxyIfNecessary(
            DependencyDescriptor descriptor, @Nullable String beanName) {
        return delegate.getLazyResolutionProxyIfNecessary(descriptor, beanName);
    }

    @Override
    public @Nullable Class<?> getLazyResolutionProxyClass(DependencyDescriptor descriptor, @Nullable String beanName) {
        return delegate.getLazyResolutionProxyClass(descriptor, beanName);
    }

    @Override
    public AutowireCandidateResolver cloneIfNecessary() {
        // A copy serves another bean factory, whose queues these are not.
        return delegate.cloneIfNecessary();
    }
}
