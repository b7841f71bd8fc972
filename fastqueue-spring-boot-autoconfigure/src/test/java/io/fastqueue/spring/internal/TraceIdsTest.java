package io.fastqueue.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TraceIdsTest {

    @ParameterizedTest
    @CsvSource({
        "traceparent, 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01, 0af7651916cd43dd8448eb211c80319c",
        "b3, 0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-1, 0af7651916cd43dd8448eb211c80319c",
        "b3, 8448eb211c80319c-b7ad6b7169203331, 8448eb211c80319c",
        "X-B3-TraceId, 8448eb211c80319c, 8448eb211c80319c",
        "b3, 0,",
        "traceparent, 00-0af7-b7ad6b7169203331-01,",
        "X-B3-TraceId, 8448eb211c80319c<script>,",
        "other, 8448eb211c80319c,"
    })
    void findsTheIdInAWellFormedHeaderOfEachFormat(String header, String value, String id) {
        assertThat(TraceIds.inHeaders(Map.of(header, value))).isEqualTo(id);
    }
}
