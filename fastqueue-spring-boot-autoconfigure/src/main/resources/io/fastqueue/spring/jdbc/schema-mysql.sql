CREATE TABLE IF NOT EXISTS fastqueue_element (
    id            BIGINT AUTO_INCREMENT PRIMARY KEY,
    queue         VARCHAR(255) NOT NULL,
    state         SMALLINT NOT NULL,
    due_at        BIGINT NOT NULL,
    key_hash      INTEGER,
    key_text      VARBINARY(1024),
    size          BIGINT NOT NULL,
    context       LONGBLOB,
    body          LONGBLOB NOT NULL,
    attempts      INTEGER,
    retry_at      BIGINT,
    failed_at     BIGINT,
    stage         TEXT,
    stages        TEXT,
    error_class   TEXT,
    error_message BLOB,
    cause_class   TEXT,
    cause_message BLOB,
    INDEX fastqueue_element_due (state, due_at),
    INDEX fastqueue_element_key (key_hash)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS fastqueue_lease (
    queue      VARCHAR(255) NOT NULL,
    instance   VARCHAR(64) NOT NULL,
    sharing    VARCHAR(16) NOT NULL,
    claimed    BIGINT NOT NULL,
    discarded  BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (instance, queue)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS fastqueue_schema (
    version INTEGER PRIMARY KEY
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
INSERT INTO fastqueue_schema (version) SELECT 1 FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM fastqueue_schema);
