package io.fastqueue.spring.internal;

import org.springframework.boot.context.properties.source.ConfigurationProperty;

/** A mistake in the configuration that stops start-up, with its remedy. */
public final class QueueConfigurationException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final String description;
    private final String action;

    /** Creates a failure from what is wrong and what to do about it. */
    public QueueConfigurationException(String description, String action) {
        super(description + "\n\n" + action);
        this.description = description;
        this.action = action;
    }

    /** Blames a property, naming its key, its value and where it was set. */
    public static QueueConfigurationException of(ConfigurationProperty property, String problem, String action) {
        String description = problem + "\n\n    Property: " + property.getName() + "\n    Value: \""
                + property.getValue() + "\"\n    Origin: " + property.getOrigin();
        return new QueueConfigurationException(description, action);
    }

    /** Returns what is wrong. */
    public String description() {
        return description;
    }

    /** Returns what to do about it. */
    public String action() {
        return action;
    }
}
