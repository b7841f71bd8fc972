package io.fastqueue.sample.logs;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import java.util.function.ToLongFunction;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The starter starts this pipeline, drains it at shutdown, and shows it at {@code /actuator/fastqueue}. */
@Configuration(proxyBeanMethods = false)
class LogPipeline {

    /** The branch counts every line for its file, while the main line goes on with the failed logins alone. */
    @Bean
    Pipeline logs(IQueue<Line> lines, Uploads uploads, Alarm alarm) {
        return Pipeline.from("logs", lines)
                .map("parse", SyslogParser::parse)
                .branch(side -> side.sink("count", uploads::count))
                .filter("failed-logins", Event::isFailedLogin)
                .sink("alert", alarm::check);
    }

    /** Measures lines for the queue's {@code max-bytes}. */
    @Bean
    static ToLongFunction<Line> lineSizer() {
        return line -> line.text().length();
    }
}
