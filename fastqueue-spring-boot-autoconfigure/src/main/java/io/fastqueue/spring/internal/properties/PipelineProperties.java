package io.fastqueue.spring.internal.properties;

import java.util.Map;

/**
 * The keys of one pipeline.
 *
 * @param stages Stages by name. A key that is set overrides what the code says.
 */
public record PipelineProperties(Map<String, StageProperties> stages) {}
