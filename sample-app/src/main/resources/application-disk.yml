# The same code, with its log lines on disk, where they outlast a restart or a kill -9.
fastqueue.queues.lines:
  implementation: disk
  disk.directory: target/queues
