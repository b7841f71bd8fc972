package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.QueueConfigurationException;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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

/**
 * Makes an injection point that names a queue get that queue or fail. Spring matches type before name, so it would
 * otherwise hand {@code IQueue<Audit> orders} whichever queue holds audits. One that misspells a name fails too,
 * where it would get a queue only because that has no type.
 *
 * <p>Everything else goes to the resolver that was there before. The superclass is only there because Spring replaces a
 * resolver of any other class when it is given a custom qualifier.
 */
final class QueueCandidateResolver extends ContextAnnotationAutowireCandidateResolver {

    private final AutowireCandidateResolver delegate;
    private final ListableBeanFactory beans;

    QueueCandidateResolver(AutowireCandidateResolver delegate, ListableBeanFactory beans) {
        this.delegate = delegate;
        this.beans = beans;
    }

    @Override
    public boolean isAutowireCandidate(BeanDefinitionHolder candidate, DependencyDescriptor descriptor) {
        String queue = queueNamedBy(descriptor);
        if (queue == null) {
            boolean fits = delegate.isAutowireCandidate(candidate, descriptor);
            if (fits && descriptor.fallbackMatchAllowed() && asksForOneQueue(descriptor) && !hasQualifier(descriptor)) {
                refuseMisspelling(candidate.getBeanName(), descriptor);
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

    /**
     * A name of the user's own choice may resemble that of the queue which it gets, as {@code order} does {@code orders}.
     * So only swapped letters count against that queue, while any typo counts against the others.
     */
    private void refuseMisspelling(String untyped, DependencyDescriptor descriptor) {
        String written = descriptor.getDependencyName();
        List<String> queues = Stream.of(
                        BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, IQueue.class, true, false))
                .sorted()
                .toList();
        if (written == null || queues.size() < 2) {
            return;
        }
        for (String queue : queues) {
            if (queue.equals(untyped) ? Typos.isSwap(written, queue) : Typos.isTypo(written, queue)) {
                throw new QueueConfigurationException(
                        "There is no queue named '" + written + "', and none whose type makes it an "
                                + descriptor.getResolvableType() + ".\n\n    Injection point: "
                                + descriptor.getMember(),
                        "Did you mean '" + queue + "'? Name the parameter or field after one of " + queues
                                + ", or use @Qualifier.");
            }
        }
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
