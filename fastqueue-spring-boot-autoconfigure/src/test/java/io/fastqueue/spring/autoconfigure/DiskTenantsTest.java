package io.fastqueue.spring.autoconfigure;

import java.util.List;
import org.junit.jupiter.api.Tag;

@Tag("long")
class DiskTenantsTest extends TenantCases {
    @Override
    protected List<String> implementation() {
        return List.of(KEYS + "implementation=disk", KEYS + "disk.directory=" + directory);
    }
}
