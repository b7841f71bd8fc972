package io.fastqueue.spring.internal.actuate;

import java.util.List;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/** Refuses a write with a field that the endpoint does not know. Actuator would drop it, and the rest may mean something else. */
public final class UnknownFields implements OperationInvokerAdvisor {

    @Override
    public OperationInvoker apply(
            EndpointId id, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (type != OperationType.WRITE || !id.equals(EndpointId.of("fastqueue"))) {
            return invoker;
        }
        List<String> known =
                parameters.stream().map(OperationParameter::getName).toList();
        // The first parameter names the queue, and is no field.
        String hint = "'. The fields are " + String.join(", ", known.subList(1, known.size())) + ".";
        return request -> {
            for (String field : request.getArguments().keySet()) {
                if (!known.contains(field)) {
                    return QueueRequests.badRequest("There is no field '" + field + hint);
                }
            }
            return invoker.invoke(request);
        };
    }
}
